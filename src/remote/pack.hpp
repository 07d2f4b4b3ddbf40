#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/chunks.hpp"
#include "remote/keyring.hpp"

// A remote's pack: chunks as the store keeps them, each encrypted by itself, and a table of them.
namespace agents::remote {

inline constexpr std::size_t kPackSize = std::size_t{8} << 20U;

// What is known of a pack without its chunks.
struct Pack {
  struct Entry {
    Digest id;
    std::uint32_t offset = 0;
    std::uint32_t length = 0;  // Encrypted.
  };

  std::string name;
  std::uint64_t size = 0;
  std::string label;
  std::vector<Entry> entries;  // In the order of their offsets.
  bool is_suspect = false;     // A chunk was found damaged, so nothing new relies on it.
};

[[nodiscard]] std::string encode_table(const std::vector<Pack::Entry>& entries);
// Fails with kDamaged unless the entries account for exactly a pack of that size.
Result<std::vector<Pack::Entry>> decode_table(std::string_view table, std::uint64_t pack_size);

// Nothing if the pack is gone.
Result<std::optional<Pack>> read_table(Storage& storage, const Keyring& keys,
                                       const std::string& name, std::uint64_t size,
                                       const Context& context);

// The chunks of one pack to be.
struct Batch {
  std::vector<Digest> ids;
  std::size_t bytes = 0;
};

// Keeps their order.
Result<std::vector<Batch>> plan_packs(
    const std::vector<Digest>& ids,
    const std::function<Result<std::uint64_t>(const Digest&)>& size_of);

// Makes a pack in memory. Use from one thread at a time.
class PackBuilder {
 public:
  PackBuilder(std::string name, ObjectKey key, const Batch& batch);

  Result<void> add(const Digest& id, std::string_view record);
  [[nodiscard]] bool empty() const { return pack_.entries.empty(); }
  // Call it once.
  Result<Pack> upload(Storage& storage, const Context& context);

 private:
  Key key_;
  Pack pack_;
  std::string bytes_;
};

}  // namespace agents::remote
