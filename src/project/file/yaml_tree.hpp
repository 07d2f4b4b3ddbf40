#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents::project {

// A YAML node with its aliases and merge keys spelled out.
struct Yaml {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;       // In its parent, if that is a map.
  std::size_t line = 0;  // Of its key, if it has one.
  std::string text;
  std::string tag;  // Such as "!reset"; empty unless one is written.
  std::vector<Yaml> items;
  std::size_t repeated_at = 0;  // The line on which its key came a second time, with this value.

  // A null node if there is no such key.
  [[nodiscard]] const Yaml& operator[](std::string_view name) const;
  [[nodiscard]] bool is(Kind other) const { return kind == other; }
};

// "FILE is not valid", at a line unless that is 0.
[[nodiscard]] Failure invalid_yaml(std::string_view file, std::size_t line,
                                   const std::string& problem, std::string hint);

// A text file's bytes as UTF-8 with LF.
Result<std::string> plain_text(std::string_view file, std::string_view bytes);

// The one document of such a text.
Result<Yaml> parse_yaml(std::string_view file, const std::string& text);

}  // namespace agents::project
