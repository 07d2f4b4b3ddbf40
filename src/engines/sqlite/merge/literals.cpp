#include "engines/sqlite/merge/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/fields.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::size_t kMaxSafeDigits = 15;
constexpr int kMaxShift = 62;

// Older versions divide the digits by a power of ten in extended precision, and so round twice.
bool is_read_exactly(std::string_view decimal, double number) {
  if (decimal.starts_with('-')) decimal.remove_prefix(1);
  const std::optional<std::int64_t> digits = parse_integer(replace_all(decimal, ".", ""));
  if (!digits || decimal.size() > kMaxSafeDigits + 1) return false;
  long double scale = 1;
  for (std::size_t at = decimal.find('.') + 1; at < decimal.size(); ++at) scale *= 10;
  return static_cast<double>(static_cast<long double>(*digits) / scale) == std::abs(number);
}

// Otherwise a whole number, scaled by powers of two, which rounds nothing.
std::string real_literal(double number) {
  if (std::isinf(number)) return number < 0 ? "-9e999" : "9e999";
  std::string decimal = fmt::format("{}", number);
  if (decimal.find_first_of(".e") == std::string::npos) decimal += ".0";
  if (is_read_exactly(decimal, number)) return decimal;
  constexpr int kBits = std::numeric_limits<double>::digits;
  int exponent = 0;
  const auto whole = static_cast<std::int64_t>(std::ldexp(std::frexp(number, &exponent), kBits));
  exponent -= kBits;
  std::string text = fmt::format("(1.0 * {}", whole);
  for (int left = std::abs(exponent); left > 0; left -= kMaxShift) {
    text += fmt::format(" {} (1 << {})", exponent < 0 ? '/' : '*', std::min(left, kMaxShift));
  }
  return text + " /* " + decimal + " */)";
}

// The shell drops a carriage return at the end of a line, and SQLite converts these two for UTF-16.
bool can_be_typed(const std::string& text) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
  return is_utf8(text) && std::ranges::none_of(text, is_control) && !contains(text, "\uFFFE") &&
         !contains(text, "\uFFFF") && !text.starts_with("\uFEFF");
}

}  // namespace

std::string literal_for(std::string_view field) {
  switch (type_of_field(field)) {
    case FieldType::kNull: return "NULL";
    case FieldType::kInteger: return content_of(field);
    case FieldType::kReal: return real_literal(std::get<double>(value_in(field)));
    case FieldType::kBlob: return "x'" + to_hex(content_of(field)) + "'";
    default: break;
  }
  const Value value = value_in(field);
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr && can_be_typed(*text)) return kDialect.literal(*text);
  return "CAST(x'" + to_hex(content_of(field)) + "' AS TEXT)";
}

}  // namespace agents::engines::sqlite
