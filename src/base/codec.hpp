#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"
#include "base/hash.hpp"

namespace agents {

// Writes the binary form of stored records: LEB128 numbers and length-prefixed strings.
class Encoder {
 public:
  Encoder& number(std::uint64_t value);
  Encoder& flag(bool value) { return number(value ? 1 : 0); }
  Encoder& text(std::string_view value) { return number(value.size()).raw(value); }
  Encoder& texts(const std::vector<std::string>& values);
  Encoder& pairs(const auto& map) {
    number(map.size());
    for (const auto& [key, value] : map) text(key).text(value);
    return *this;
  }
  Encoder& raw(std::string_view value);

  template <class Enum>
  Encoder& choice(Enum value) {
    return number(static_cast<std::uint64_t>(value));
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads what Encoder wrote. After malformed input every read gives zero or nothing, so callers
// check once, with finish().
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number();
  // The length of a list whose items take at least a byte each.
  std::size_t count();
  bool flag() { return number() != 0; }
  std::string_view text() { return raw(count()); }
  std::vector<std::string> texts();
  template <class Map>
  Map pairs() {
    Map map;
    for (std::size_t left = count(); left > 0; --left) {
      std::string key(text());
      map[std::move(key)] = text();
    }
    return map;
  }
  std::string_view raw(std::size_t size);
  Digest digest() { return hash_from<Digest>(raw(sizeof(Digest))); }

  template <class Enum>
  Enum choice(Enum last) {
    const std::uint64_t value = number();
    if (value > static_cast<std::uint64_t>(last)) reject();
    return failed_ ? Enum{} : static_cast<Enum>(value);
  }

  void reject();
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  // Fails with kDamaged unless all of the input was read and well formed.
  Result<void> finish(std::string_view what) const;

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace agents
