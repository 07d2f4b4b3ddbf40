#include "drivers/dbx_client/values.hpp"

#include <algorithm>
#include <charconv>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::drivers::dbx_client {
namespace {

std::optional<double> parse_real(std::string_view text) {
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  return error == std::errc() && end == text.end() ? std::optional(real) : std::nullopt;
}

bool survives_parsing(std::string_view number) {
  if (parse_integer(number)) return true;
  const std::optional<double> real = parse_real(number);
  return real && to_text(*real) == number;
}

// From its opening quote through its closing one.
std::size_t string_length(std::string_view json) {
  std::size_t at = 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, json.size());
}

bool is_one_of(std::string_view type, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) {
    return equals_ignoring_case(type.substr(0, start.size()), start);
  });
}

}  // namespace

std::string with_exact_numbers(std::string_view json) {
  std::string exact;
  exact.reserve(json.size());
  while (!json.empty()) {
    const bool is_number = json.front() == '-' || is_digit(json.front());
    std::size_t length = json.find_first_of("\"-0123456789");
    if (is_number) length = json.find_first_not_of("+-.0123456789eE");
    if (json.front() == '"') length = string_length(json);
    const std::string_view piece = json.substr(0, length);
    const std::string_view mark = is_number && !survives_parsing(piece) ? "\"" : "";
    exact.append(mark).append(piece).append(mark);
    json.remove_prefix(piece.size());
  }
  return exact;
}

Value to_value(const rpc::Json& cell, std::string_view column_type) {
  if (cell.is_null()) return Null();
  if (const auto boolean = cell.boolean()) return *boolean;
  if (const auto encoded = cell["$binary"].text()) {
    if (auto bytes = from_base64(std::string(*encoded))) return Bytes{std::move(*bytes)};
  }
  std::string text = cell.text() ? std::string(*cell.text()) : cell.dump();
  if (is_one_of(column_type, {"dec", "numeric"})) return text;
  const bool is_number = !cell.text() && !cell.is_array() && !cell.is_object();
  if (const auto integer = is_number ? parse_integer(text) : std::nullopt) return *integer;
  // Not whatever reads as one: SQLite keeps text in a REAL column, and Oracle's FLOAT is decimal.
  const bool is_real = is_one_of(column_type, {"double", "float4", "float8", "binary_"});
  if (const auto real = is_number || is_real ? parse_real(text) : std::nullopt) return *real;
  return text;
}

}  // namespace agents::drivers::dbx_client
