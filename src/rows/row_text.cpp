#include "rows/row_text.hpp"

#include <charconv>

#include "base/text.hpp"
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
  std::string value;
  value.reserve(field.size());
  for (auto at = field.find('\\'); at < field.size() - 1 && !field.empty(); at = field.find('\\')) {
    const std::size_t letter = kEscapeLetters.find(field[at + 1]);
    value += field.substr(0, at);
    value += letter == std::string_view::npos ? field[at + 1] : kEscapedBytes[letter];
    field.remove_prefix(at + 2);
  }
  value += field;
  return value;
}

void decode_in_slices(std::string_view field, const std::function<void(std::string_view)>& take) {
  while (!field.empty()) {
    std::string_view slice = field.substr(0, kLongValueBytes);
    const std::size_t backslashes = slice.size() - (slice.find_last_not_of('\\') + 1);
    if (backslashes % 2 != 0) slice = field.substr(0, slice.size() + 1);  // The escape's letter.
    take(decode_field(slice).value_or("N"));
    field.remove_prefix(slice.size());
  }
}

}  // namespace agents::rows
