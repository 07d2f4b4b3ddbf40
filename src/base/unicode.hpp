#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "agents/result.hpp"

namespace agents {

[[nodiscard]] bool is_utf8(std::string_view text);

// Converts from the encoding that a byte-order mark declares, or else from `charset`, and drops the
// mark. With neither, the bytes stay as they are: nothing is guessed.
Result<std::string> to_utf8(std::string_view bytes, std::string_view charset = {});
// Fails, naming the line, if it holds NUL or is not UTF-8.
Result<void> check_is_text(std::string_view text);
// Both of these, for a text file.
Result<std::string> decode_text(std::string_view bytes);

// Which control characters printable() lets through.
enum class Layout { kOneLine, kKeepLinesAndTabs };

// The text with everything that a terminal would act on, or could not show, spelled as an escape.
[[nodiscard]] std::string printable(std::string_view text, Layout layout = Layout::kOneLine);

// Valid UTF-8, with each stray byte spelled as \xNN.
[[nodiscard]] std::string escape_invalid_utf8(std::string_view text);

// The start of the character that holds the byte at `offset`, or the end of the text.
[[nodiscard]] std::size_t character_start(std::string_view text, std::size_t offset);

// The terminal columns that printable text takes.
[[nodiscard]] std::size_t display_width(std::string_view text);

// Printable text cut to `width` columns, ending in an ellipsis if it was longer.
[[nodiscard]] std::string shorten(std::string_view text, std::size_t width);

}  // namespace agents
