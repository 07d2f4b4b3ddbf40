#include "base/value_codec.hpp"

#include <endian.h>

#include <array>
#include <bit>

namespace agents {
namespace {

// The order of Value's alternatives.
enum class ValueTag { kNull, kBoolean, kInteger, kReal, kText, kBytes };

// Big-endian with the sign flipped, so that encoded integers sort as numbers.
void encode_word(Encoder& out, std::uint64_t word) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(htobe64(word ^ (1ULL << 63U)));
  out.raw({bytes.data(), bytes.size()});
}

std::uint64_t decode_word(Decoder& in) {
  std::array<char, 8> bytes{};
  in.raw(bytes.size()).copy(bytes.data(), bytes.size());
  return be64toh(std::bit_cast<std::uint64_t>(bytes)) ^ (1ULL << 63U);
}

}  // namespace

void encode_value(Encoder& out, const Value& value) {
  out.number(value.index());
  switch (static_cast<ValueTag>(value.index())) {
    case ValueTag::kNull: break;
    case ValueTag::kBoolean: out.flag(std::get<bool>(value)); break;
    case ValueTag::kInteger:
      encode_word(out, std::bit_cast<std::uint64_t>(std::get<std::int64_t>(value)));
      break;
    case ValueTag::kReal:
      encode_word(out, std::bit_cast<std::uint64_t>(std::get<double>(value)));
      break;
    case ValueTag::kText: out.text(std::get<std::string>(value)); break;
    case ValueTag::kBytes: out.text(std::get<Bytes>(value).data); break;
  }
}

Value decode_value(Decoder& in) {
  switch (in.choice(ValueTag::kBytes)) {
    case ValueTag::kNull: break;
    case ValueTag::kBoolean: return in.flag();
    case ValueTag::kInteger: return std::bit_cast<std::int64_t>(decode_word(in));
    case ValueTag::kReal: return std::bit_cast<double>(decode_word(in));
    case ValueTag::kText: return std::string(in.text());
    case ValueTag::kBytes: return Bytes{std::string(in.text())};
  }
  return Null{};
}

}  // namespace agents
