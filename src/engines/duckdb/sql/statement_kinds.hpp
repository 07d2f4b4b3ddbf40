#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/driver.hpp"

// What a statement's words say about it.
namespace agents::engines::duckdb {

// The statement that an EXPLAIN or a PREPARE is about, or else the statement itself.
[[nodiscard]] std::string_view subject_of(std::string_view statement);

// Whether it starts as a query does, or is a pragma that reports.
[[nodiscard]] bool looks_like_a_query(std::string_view statement);

[[nodiscard]] bool fetches_extensions(std::string_view statement);

[[nodiscard]] sql::Placement placement_of(std::string_view statement);

// A file or folder that a statement writes or attaches.
struct Target {
  enum class Kind { kCopy, kExport, kAttach, kAttachReadOnly };

  Kind kind = Kind::kCopy;
  std::optional<std::string> path;  // Nothing unless it is one plain string.
};

[[nodiscard]] std::optional<Target> target_of(std::string_view statement);

}  // namespace agents::engines::duckdb
