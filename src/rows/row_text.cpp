#include "rows/row_text.hpp"

#include <algorithm>
#include <charconv>

#include "base/charset.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "rows/long_values.hpp"

namespace agents::rows {
namespace {

constexpr std::string_view kNull = "\\N";
constexpr std::string_view kEscapedBytes = "\\\t\n\r\b\f\v";
constexpr std::string_view kEscapeLetters = "\\tnrbfv";

bool needs_escape(char byte) {
  return byte == '\\' || (byte >= '\b' && byte <= '\r');
}

// How much of its start surely needs no escape. The compiler tests each block at once.
std::size_t plain_blocks(std::string_view text) {
  constexpr std::size_t kBlock = 16;
  std::size_t at = 0;
  for (; at + kBlock <= text.size(); at += kBlock) {
    unsigned char found = 0;
    for (std::size_t i = 0; i < kBlock; ++i) {
      found |= static_cast<unsigned char>(needs_escape(text[at + i]));
    }
    if (found != 0) break;
  }
  return at;
}

void decode_in_place(std::string& field) {
  std::size_t from = field.find('\\');
  if (from == std::string::npos) return;
  std::size_t to = from;
  while (from + 1 < field.size()) {
    const std::size_t letter = kEscapeLetters.find(field[from + 1]);
    field[to++] = letter == std::string_view::npos ? field[from + 1] : kEscapedBytes[letter];
    from += 2;
    const std::size_t plain = std::min(field.find('\\', from), field.size()) - from;
    std::string::traits_type::move(&field[to], &field[from], plain);
    to += plain;
    from += plain;
  }
  field.erase(to, from - to);
}

template <class Number, class... Base>
bool parse(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end();
}

std::optional<Bytes> from_hex(std::string_view text) {
  if (!text.starts_with("\\x") || text.size() % 2 != 0) return std::nullopt;
  Bytes bytes;
  bytes.data.reserve(text.size() / 2);
  for (std::size_t at = 2; at < text.size(); at += 2) {
    unsigned char byte = 0;
    if (!parse(text.substr(at, 2), byte, 16)) return std::nullopt;
    bytes.data += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

Value to_value(ValueKind kind, std::string_view text) {
  switch (kind) {
    case ValueKind::kText: break;
    case ValueKind::kInteger:
      if (std::int64_t number = 0; parse(text, number)) return number;
      break;
    case ValueKind::kReal:
      if (double number = 0; parse(text, number)) return number;
      break;
    case ValueKind::kBoolean:
      if (text == "t" || text == "f") return text == "t";
      break;
    case ValueKind::kBytes: return Bytes{std::string(text)};
    case ValueKind::kHexBytes:
      if (auto bytes = from_hex(text)) return std::move(*bytes);
      break;
  }
  return std::string(text);
}

Value take_value(ValueKind kind, std::string text) {
  if (kind == ValueKind::kText) return {std::move(text)};
  return kind == ValueKind::kBytes ? Bytes{std::move(text)} : to_value(kind, text);
}

void make_room(std::string& line, std::size_t field_size) {
  if (field_size < kLongValueBytes) return;
  line.reserve(line.size() + field_size + (field_size / 8) + kLongValueBytes);
}

void append_field(std::string& line, std::optional<std::string_view> value) {
  if (!value) {
    line += kNull;
    return;
  }
  make_room(line, value->size());
  std::size_t copied = 0;
  for (std::size_t at = plain_blocks(*value); at < value->size(); ++at) {
    const char byte = (*value)[at];
    if (!needs_escape(byte)) continue;
    line.append(value->substr(copied, at - copied)).append(1, '\\');
    line += kEscapeLetters[kEscapedBytes.find(byte)];
    copied = at + 1;
  }
  line += value->substr(copied);
}

std::optional<std::string> decode_field(std::string_view field) {
  if (field == kNull) return std::nullopt;
  std::string value(field);
  decode_in_place(value);
  return value;
}

// A server's character sets all leave the bytes of ASCII, and so the escapes, to ASCII.
std::optional<std::string> decode_as_utf8(std::string_view field, std::string_view charset) {
  if (field == kNull || charset.empty()) return decode_field(field);
  std::optional<std::string> text = convert_to_utf8(field, charset);
  if (!text) return decode_field(field);
  decode_in_place(*text);
  return text;
}

std::string decode_front(std::string_view& field, std::size_t size) {
  constexpr std::size_t kLongestCharacter = 4;
  size = character_start(field, std::max(size, kLongestCharacter));
  const std::size_t backslashes = size - (field.substr(0, size).find_last_not_of('\\') + 1);
  size += backslashes % 2;  // The escape's letter.
  std::string value(field.substr(0, size));
  field.remove_prefix(value.size());
  decode_in_place(value);
  return value;
}

}  // namespace agents::rows
