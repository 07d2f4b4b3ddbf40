#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "agents/result.hpp"

// All the cryptography of a remote: OpenSSL's scrypt, HMAC-SHA-256 and AES-256-GCM.
namespace agents::remote {

struct Key {
  std::array<unsigned char, 32> bytes{};

  [[nodiscard]] std::string_view view() const;
};

// scrypt's N and p. Its r is 8, so it takes N KiB of memory.
struct Cost {
  std::uint64_t blocks = 0;
  std::uint64_t passes = 0;
};

Result<Key> stretch(std::string_view passphrase, std::string_view salt, Cost cost);
// A key for one purpose, which reveals nothing of `key` or of any other purpose's.
Result<Key> derive(const Key& key, std::string_view purpose);
Result<std::string> random_bytes(std::size_t size);

inline constexpr std::size_t kTagSize = 16;

// Appends `plain`, encrypted, and its tag. The nonce is the offset at which that starts, so a key
// must serve for one `out` only.
Result<void> seal(const Key& key, std::string_view plain, std::string& out);
// Nothing unless seal() put exactly these bytes at that offset, with that key.
Result<std::optional<std::string>> unseal(const Key& key, std::uint64_t offset,
                                          std::string_view sealed);

}  // namespace agents::remote
