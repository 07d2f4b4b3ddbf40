#include "base/codec.hpp"

#include "base/advice.hpp"

namespace agents {

Encoder& Encoder::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes_ += static_cast<char>(value | 0x80U);
  bytes_ += static_cast<char>(value);
  return *this;
}

Encoder& Encoder::texts(const std::vector<std::string>& values) {
  number(values.size());
  for (const std::string& value : values) text(value);
  return *this;
}

Encoder& Encoder::raw(std::string_view value) {
  bytes_ += value;
  return *this;
}

std::uint64_t Decoder::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  reject();
  return 0;
}

std::size_t Decoder::count() {
  const std::uint64_t value = number();
  if (value <= rest_.size()) return value;
  reject();
  return 0;
}

std::vector<std::string> Decoder::texts() {
  std::vector<std::string> values(count());
  for (std::string& value : values) value = text();
  return values;
}

std::string_view Decoder::raw(std::size_t size) {
  if (size > rest_.size()) reject();
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(value.size());
  return value;
}

void Decoder::reject() {
  failed_ = true;
  rest_ = {};
}

Result<void> Decoder::finish(std::string_view what) const {
  if (!failed_ && rest_.empty()) return {};
  return fail(ErrorCode::kDamaged, "a stored " + std::string(what) + " is malformed", {},
              on_command_line("run: agents verify --repair"));
}

}  // namespace agents
