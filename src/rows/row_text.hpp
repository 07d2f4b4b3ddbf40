#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/value.hpp"

// A stored row is one line in the text format of PostgreSQL's COPY: fields between tabs, `\N` for
// NULL, and backslash escapes. Other bytes stand for themselves, whatever their encoding.
namespace agents::rows {

// How to read the engine's text of a value. Stored in checkpoints, so add only at the end.
enum class ValueKind {
  kText,
  kInteger,
  kReal,
  kBoolean,   // "t" or "f".
  kBytes,     // As they are.
  kHexBytes,  // "\x00ff".
};

// Text that does not fit the kind, such as an integer beyond 64 bits, stays text.
[[nodiscard]] Value to_value(ValueKind kind, std::string_view text);

// Appends the field without a separator.
void append_field(std::string& line, std::optional<std::string_view> value);

// One of the parts of `split(line, '\t')`.
[[nodiscard]] std::optional<std::string> decode_field(std::string_view field);

// Hands over what a field holds a little at a time. It must not be NULL.
void decode_in_slices(std::string_view field, const std::function<void(std::string_view)>& take);

// As to_value(), without a copy.
[[nodiscard]] Value take_value(ValueKind kind, std::string text);

// Before a long field is added: makes room for it, its escapes and the rest of the row. A line that
// grows is held twice meanwhile.
void make_room(std::string& line, std::size_t field_size);

}  // namespace agents::rows
