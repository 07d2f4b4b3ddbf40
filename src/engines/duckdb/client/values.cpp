#include "engines/duckdb/client/values.hpp"

#include <charconv>
#include <cstddef>

#include "base/text.hpp"

namespace agents::engines::duckdb {
namespace {

using enum c::TypeId;

// By way of its shortest spelling, so that 0.1 does not become 0.10000000149011612.
double widen(float value) {
  std::array<char, 32> digits{};
  double wide = value;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr, wide);
  return wide;
}

Value number_or_digits(std::string digits) {
  if (const auto number = parse_integer(digits)) return *number;
  return digits;
}

}  // namespace

bool is_plain(c::TypeId type) {
  return (type >= kBoolean && type <= kDouble && type != kUint64) || type == kVarchar ||
         type == kBlob;
}

Cells::Cells(c::TypeId type, c::Vector* vector)
    : type_(type),
      data_(c::api().vector_get_data(vector)),
      validity_(c::api().vector_get_validity(vector)) {}

Value Cells::at(std::size_t row) const {
  if (validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1U) == 0) return Null{};
  switch (type_) {
    case kBoolean: return cell<std::uint8_t>(row) != 0;
    case kInt8: return std::int64_t{cell<std::int8_t>(row)};
    case kInt16: return std::int64_t{cell<std::int16_t>(row)};
    case kInt32: return std::int64_t{cell<std::int32_t>(row)};
    case kInt64: return cell<std::int64_t>(row);
    case kUint8: return std::int64_t{cell<std::uint8_t>(row)};
    case kUint16: return std::int64_t{cell<std::uint16_t>(row)};
    case kUint32: return std::int64_t{cell<std::uint32_t>(row)};
    case kUint64:
    case kInt128:
    case kUint128: return number_or_digits(text(row));
    case kFloat: return widen(cell<float>(row));
    case kDouble: return cell<double>(row);
    case kBlob: return Bytes{text(row)};
    default: return text(row);
  }
}

std::string Cells::text(std::size_t row) const {
  constexpr std::size_t kInlineAt = offsetof(c::String, prefix);
  const auto& string = cell<c::String>(row);
  const bool is_inline = string.length <= sizeof string - kInlineAt;
  return {is_inline ? reinterpret_cast<const char*>(&string) + kInlineAt : string.data,
          string.length};
}

}  // namespace agents::engines::duckdb
