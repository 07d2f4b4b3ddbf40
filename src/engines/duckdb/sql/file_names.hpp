#pragma once

#include <string>
#include <string_view>
#include <vector>

// What the words of a script say about the files that it uses.
namespace agents::engines::duckdb {

// A string or a quoted name that may stand for files.
struct Mention {
  std::string_view text;  // In the script, with its quotes.
  std::string path;
  bool is_read = false;    // It stands where DuckDB takes a file: it is no mere value.
  bool is_stored = false;  // It is part of a view or a macro.
};

// In order: those that are read, and any other for which the test holds.
[[nodiscard]] std::vector<Mention> mentions_in(std::string_view script,
                                               bool (*looks_like_file)(std::string_view));

// Whether it may have DuckDB write a log or a profile, by itself or by SQL that it puts together.
[[nodiscard]] bool may_log_to_file(std::string_view script);

}  // namespace agents::engines::duckdb
