#include "base/json_writer.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents {
namespace {

constexpr std::int64_t kMaxExactInteger = (std::int64_t{1} << 53U) - 1;
constexpr std::size_t kFirstCapacity = 256;  // A usual row then takes one allocation.
constexpr unsigned char kLeadOfC1 = 0xc2;

// The bytes that are never part of an escape.
constexpr auto kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (std::size_t byte = 0x20; byte < plain.size(); ++byte) {
    plain[byte] = byte != '"' && byte != '\\' && byte != 0x7f && byte != kLeadOfC1;
  }
  return plain;
}();

bool is_json_literal(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return *integer >= -kMaxExactInteger && *integer <= kMaxExactInteger;
  }
  if (const auto* real = std::get_if<double>(&value)) return std::isfinite(*real);
  return std::holds_alternative<bool>(value);
}

// Takes UTF-8, and closes the string.
void append_escaped(std::string& json, std::string_view value) {
  for (std::size_t i = 0; i < value.size(); ++i) {
    const std::size_t start = i;
    while (i < value.size() && kIsPlain[static_cast<unsigned char>(value[i])]) ++i;
    json.append(value.data() + start, i - start);
    if (i == value.size()) break;
    const auto byte = static_cast<unsigned char>(value[i]);
    if (byte == '"' || byte == '\\' || byte == '\n') {
      json += '\\';
      json += byte == '\n' ? 'n' : value[i];
    } else if (byte != kLeadOfC1) {
      json += fmt::format("\\u{:04x}", byte);
    } else if (static_cast<unsigned char>(value[i + 1]) < 0xa0) {
      // JSON allows C1 controls, but a terminal would act on them.
      json += fmt::format("\\u{:04x}", static_cast<unsigned char>(value[++i]));
    } else {
      json += value[i];
    }
  }
  json += '"';
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  buffer_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) {
  if (!is_utf8(value)) return text(escape_invalid_utf8(value));
  literal("\"");
  append_escaped(buffer_, value);
  return *this;
}

JsonWriter& JsonWriter::texts(const std::vector<std::string>& values) {
  return array(values, [](JsonWriter& json, const std::string& value) { json.text(value); });
}

JsonWriter& JsonWriter::cell(const Value& value) {
  if (std::holds_alternative<Null>(value)) return null();
  if (const auto* string = std::get_if<std::string>(&value); string && is_utf8(*string)) {
    append_escaped(literal("\"").buffer_, *string);
    return *this;
  }
  return is_json_literal(value) ? literal(to_text(value)) : text(to_text(value));
}

JsonWriter& JsonWriter::exact_text(std::string_view name, std::string_view bytes) {
  key(name).text(bytes);
  if (!is_utf8(bytes)) key(std::string(name) + "_hex").text(to_hex(bytes));
  return *this;
}

std::string JsonWriter::take() {
  return std::exchange(buffer_, {});
}

JsonWriter& JsonWriter::open(char bracket) {
  if (buffer_.empty()) buffer_.reserve(kFirstCapacity);
  literal({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  buffer_ += bracket;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::literal(std::string_view token) {
  if (needs_comma_) buffer_ += ',';
  buffer_ += token;
  needs_comma_ = true;
  return *this;
}

}  // namespace agents
