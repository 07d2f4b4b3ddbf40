#pragma once

#include <optional>
#include <string>
#include <string_view>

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

// The same for display. What is no text in `charset`, or has none, stays as it is.
[[nodiscard]] std::optional<std::string> decode_as_utf8(std::string_view field,
                                                        std::string_view charset);

// Takes some `size` bytes off the front of a field that is not NULL, and gives what they hold. It
// does not cut a character of UTF-8 in two.
[[nodiscard]] std::string decode_front(std::string_view& field, std::size_t size);

// As to_value(), without a copy.
[[nodiscard]] Value take_value(ValueKind kind, std::string text);

// Before a long field is added: makes room for it, its escapes and the rest of the row. A line that
// grows is held twice meanwhile.
void make_room(std::string& line, std::size_t field_size);

}  // namespace agents::rows
