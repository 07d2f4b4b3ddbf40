#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "project/clients/settings_file.hpp"

// Where things stand in the text of a JSON file, which no parser's tree tells.
namespace agents::project {

// What a client accepts beyond plain JSON.
struct JsonSyntax {
  bool byte_order_mark = false;
  bool comments = false;
  bool trailing_commas = false;
};

// The text with spaces in place of all that, so that offsets stay the same. It fails, in the name
// of `file`, at what the syntax does not allow.
Result<std::string> plain_json(std::string_view text, JsonSyntax syntax, const SettingsFile& file);

// A member of an object, or an element of an array.
struct JsonItem {
  std::string_view key;  // With its quotes. Empty for an element.
  std::size_t begin = 0;
  std::size_t value = 0;
  std::size_t end = 0;
};

// These take valid, plain JSON.
[[nodiscard]] JsonItem json_root(std::string_view json);
[[nodiscard]] std::vector<JsonItem> json_items(std::string_view json, const JsonItem& container);

[[nodiscard]] std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace agents::project
