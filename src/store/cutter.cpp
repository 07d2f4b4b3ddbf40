#include "store/cutter.hpp"

#include <algorithm>
#include <array>

namespace agents::store {
namespace {

// A random number for each byte value: the first outputs of SplitMix64 from the seed 0.
constexpr std::array<std::uint64_t, 256> kGear = [] {
  std::array<std::uint64_t, 256> gear{};
  std::uint64_t state = 0;
  for (std::uint64_t& value : gear) {
    value = state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
    value ^= value >> 31U;
  }
  return gear;
}();

// A chunk may end where the hash is below the limit: its high bits depend on the last 64 bytes.
struct Stretch {
  std::size_t until = 0;
  std::uint64_t limit = 0;
};

constexpr std::array<Stretch, 2> kStretches = {
    {{Cutter::kNormal, std::uint64_t{1} << 48U}, {Cutter::kLargest, std::uint64_t{1} << 50U}}};

// How many bytes it took until the hash fell below the limit.
std::optional<std::size_t> roll(std::string_view bytes, std::uint64_t limit, std::uint64_t& state) {
  const std::uint64_t* gear = kGear.data();
  std::uint64_t hash = state;
#pragma GCC unroll 8
  for (const char& byte : bytes) {
    hash = (hash << 1U) + gear[static_cast<unsigned char>(byte)];
    if (hash < limit) return static_cast<std::size_t>(&byte - bytes.data()) + 1;
  }
  state = hash;
  return std::nullopt;
}

}  // namespace

std::optional<std::size_t> Cutter::find_end(std::string_view bytes) {
  std::size_t taken = std::min(bytes.size(), kSmallest - std::min(size_, kSmallest));
  for (const auto& [until, limit] : kStretches) {
    const std::string_view part = bytes.substr(taken, until - std::min(size_ + taken, until));
    if (const auto end = roll(part, limit, hash_)) {
      *this = {};
      return taken + *end;
    }
    taken += part.size();
  }
  size_ += taken;
  if (size_ < kLargest) return std::nullopt;
  *this = {};
  return taken;
}

}  // namespace agents::store
