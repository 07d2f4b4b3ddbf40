#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "agents/chunks.hpp"

namespace agents {

// XXH3-128: several times faster than SHA-256. It tells whether bytes changed; it never names them.
struct Fingerprint {
  std::array<char, 16> bytes{};

  [[nodiscard]] static Fingerprint of(std::string_view data);
  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }

  bool operator==(const Fingerprint&) const = default;
};

struct DigestHash {
  std::size_t operator()(const Digest& digest) const noexcept {
    std::size_t hash = 0;
    std::memcpy(&hash, digest.bytes.data(), sizeof hash);
    return hash;
  }
};

// A Digest or Fingerprint from its view(). Missing bytes are zero.
template <class Hash>
[[nodiscard]] Hash hash_from(std::string_view bytes) {
  Hash hash;
  bytes.copy(hash.bytes.data(), hash.bytes.size());
  return hash;
}

// Random lower-case hex digits, at most 32, for ids and temporary names.
[[nodiscard]] std::string random_hex(std::size_t digits);

[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_base64(std::string text);

}  // namespace agents
