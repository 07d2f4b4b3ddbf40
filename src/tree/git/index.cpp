#include "tree/git/index.hpp"

#include <algorithm>

#include "base/big_endian.hpp"

namespace agents::tree {
namespace {

constexpr std::size_t kHeaderSize = 12;
// Places in an entry.
constexpr std::size_t kMode = 24;
constexpr std::size_t kObject = 40;

constexpr std::size_t kExtendedFlag = 0x4000;
constexpr std::size_t kNameLengthMask = 0xfff;

// Version 4 says how many bytes of the previous name to drop.
std::size_t take_dropped(std::string_view entry, std::size_t& at) {
  std::size_t dropped = 0;
  while (at < entry.size()) {
    const auto byte = static_cast<unsigned char>(entry[at++]);
    dropped = dropped << 7U | (byte & 0x7fU);
    if (byte < 0x80) break;
    ++dropped;
  }
  return dropped;
}

// Extensions follow the entries, and then a checksum. Those named in capitals are caches, but for
// the record of resolved conflicts. The others are part of the entries, as in a split index.
bool append_extensions(std::string_view rest, std::size_t hash_size, std::string& staged) {
  constexpr std::size_t kHeadSize = 8;
  while (rest.size() >= kHeadSize + hash_size) {
    const std::size_t size = kHeadSize + big_endian(rest, 4);
    if (size > rest.size()) return false;
    if (rest[0] < 'A' || rest[0] > 'Z' || rest.starts_with("REUC")) staged += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  return rest.size() == hash_size;
}

std::optional<std::string> read_staged(std::string_view index, std::size_t hash_size) {
  const std::size_t flags_at = kObject + hash_size;
  const std::size_t version = big_endian(index, 4);
  if (version < 2 || version > 4) return std::nullopt;
  std::string_view rest = index.substr(kHeaderSize);
  std::string staged;
  std::size_t length = 0;
  for (std::size_t left = big_endian(index, 8); left > 0; --left) {
    if (rest.size() < flags_at + 2) return std::nullopt;
    const std::size_t flags = big_endian(rest, flags_at, 2);
    std::size_t name = flags_at + ((flags & kExtendedFlag) != 0 ? 4 : 2);
    const std::size_t kept = version == 4 ? length - take_dropped(rest, name) : 0;
    const std::size_t end = rest.find('\0', name);
    if (end == std::string_view::npos) return std::nullopt;
    length = kept + end - name;
    if (std::min(length, kNameLengthMask) != (flags & kNameLengthMask)) return std::nullopt;
    staged.append(rest.substr(kMode, 4)).append(rest.substr(kObject, end + 1 - kObject));
    rest.remove_prefix(std::min(rest.size(), version == 4 ? end + 1 : (end + 8) / 8 * 8));
  }
  if (!append_extensions(rest, hash_size, staged)) return std::nullopt;
  return staged;
}

}  // namespace

std::optional<std::string> staged_in(std::string_view index) {
  constexpr std::size_t kSha1Size = 20;
  constexpr std::size_t kSha256Size = 32;
  if (index.size() < kHeaderSize || !index.starts_with("DIRC")) return std::nullopt;
  const auto staged = read_staged(index, kSha1Size);
  return staged ? staged : read_staged(index, kSha256Size);
}

}  // namespace agents::tree
