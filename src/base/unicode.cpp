#include "base/unicode.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/character.hpp"
#include "base/charset.hpp"
#include "base/errors.hpp"

namespace agents {
namespace {

using namespace std::string_view_literals;

// From the first byte that is not ASCII. Most text has none, so it goes a word at a time.
std::string_view after_ascii(std::string_view text) {
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080808080808080U) != 0) break;
  }
  while (!text.empty() && static_cast<unsigned char>(text.front()) < 0x80) text.remove_prefix(1);
  return text;
}

std::size_t width_of(const Character& character) {
  return character.code < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(character.code));
}

std::string escaped_byte(const Character& character) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(character.bytes.front()));
}

// C1 controls, and the marks that reorder the text around them.
bool steers_the_terminal(std::int32_t code) {
  return (code >= 0x80 && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The encodings besides UTF-8 that a byte-order mark declares, by iconv's names. The last match
// counts.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMarks = {
    {{"\xff\xfe", "UTF-16"},
     {"\xfe\xff", "UTF-16"},
     {"\xff\xfe\0\0"sv, "UTF-32"},
     {"\0\0\xfe\xff"sv, "UTF-32"}}};

}  // namespace

bool is_utf8(std::string_view text) {
  for (text = after_ascii(text); !text.empty(); text = after_ascii(text)) {
    if (take_character(text).code < 0) return false;
  }
  return true;
}

Result<std::string> to_utf8(std::string_view bytes, std::string_view charset) {
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  for (const auto& [mark, encoding] : kMarks) {
    if (bytes.starts_with(mark)) charset = encoding;
  }
  for (; bytes.starts_with(kUtf8Mark); charset = {}) bytes.remove_prefix(kUtf8Mark.size());
  if (charset.empty()) return std::string(bytes);
  if (auto text = convert_to_utf8(bytes, charset)) return std::move(*text);
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("the text says that it is {0}, but is not valid {0}", printable(charset)),
              {}, "save it as UTF-8");
}

Result<void> check_is_text(std::string_view text) {
  std::size_t line = 1;
  for (std::string_view rest = text; !rest.empty();) {
    const Character character = take_character(rest);
    if (character.code == '\n') ++line;
    if (character.code > 0) continue;
    if (character.code == 0) {
      return fail(ErrorCode::kInvalidArgument, "it is not plain text",
                  fmt::format("line {} holds a NUL byte, as UTF-16 without a byte-order mark and "
                              "compressed files do",
                              line),
                  "save it as UTF-8, or remove that byte");
    }
    return fail(ErrorCode::kInvalidArgument, "the text is not UTF-8",
                fmt::format("line {} holds the byte {}", line, escaped_byte(character)),
                "save it as UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8");
  }
  return {};
}

Result<std::string> decode_text(std::string_view bytes) {
  std::string text = TRY(to_utf8(bytes));
  TRY(check_is_text(text));
  return text;
}

std::string printable(std::string_view text, Layout layout) {
  const bool keep_layout = layout == Layout::kKeepLinesAndTabs;
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.code == '\n') {
      shown += keep_layout ? "\n" : "\\n";
    } else if (character.code == '\t') {
      shown += keep_layout ? "\t" : "\\t";
    } else if (character.code == '\r') {
      shown += "\\r";
    } else if (character.code < 0x20 || character.code == 0x7f) {
      shown += escaped_byte(character);
    } else if (steers_the_terminal(character.code)) {
      shown += fmt::format("\\u{:04x}", character.code);
    } else {
      shown += character.bytes;
    }
  }
  return shown;
}

std::string escape_invalid_utf8(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const Character character = take_character(text);
    escaped += character.code < 0 ? escaped_byte(character) : std::string(character.bytes);
  }
  return escaped;
}

std::size_t character_start(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  for (std::size_t back = 0; back <= std::min<std::size_t>(offset, 3); ++back) {
    if ((static_cast<unsigned char>(text[offset - back]) & 0xc0U) != 0x80) return offset - back;
  }
  return offset;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

std::string shorten(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string kept;
  for (std::size_t used = 1; !text.empty();) {
    const Character character = take_character(text);
    used += width_of(character);
    if (used > width) break;
    kept += character.bytes;
  }
  return kept + "…";
}

}  // namespace agents
