#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/hash.hpp"
#include "base/os/file.hpp"

// A pack is a file of records. One process writes it once; afterwards gc alone may cut it short.
namespace agents::store {

using PackId = std::int64_t;

inline constexpr std::string_view kPackMagic = "agentsP1";

// Where a record lies in its pack.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  bool operator==(const Extent&) const = default;
};

using Extents = std::unordered_map<Digest, Extent, DigestHash>;
using Placed = std::vector<std::pair<Digest, Extent>>;

void sort_by_offset(Placed& chunks);

// Whether a pack of that size, with that many chunks, takes no more.
[[nodiscard]] bool is_full_pack(std::uint64_t size, std::size_t chunks);

// What the file system says of a pack.
struct PackFile {
  std::uint64_t size = 0;
  std::int64_t changed_ns = 0;

  [[nodiscard]] static PackFile of(const Stat& status);
};

// Appends records to a file and remembers where they are. Use from one thread at a time.
class PackWriter {
 public:
  explicit PackWriter(File file);
  PackWriter(PackWriter&& other) noexcept;
  PackWriter& operator=(PackWriter&& other) noexcept;
  ~PackWriter();

  Result<void> append(const Digest& id, std::string_view record);
  // Nothing if this pack does not hold the chunk.
  Result<std::optional<std::string>> read(const Digest& id) const;
  Result<void> sync();

  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] std::uint64_t size() const { return written_ + buffer_.size(); }
  // Of the whole file, after sync().
  [[nodiscard]] std::int64_t checksum() const;

 private:
  class Output;

  Result<void> hand_over();

  std::unique_ptr<Output> output_;
  std::string buffer_{kPackMagic};
  std::uint64_t written_ = 0;  // Or on its way.
  Extents extents_;
};

// The folder of packs. Safe to use from several threads at once.
class PackFolder {
 public:
  explicit PackFolder(File folder) : folder_(std::move(folder)) {}

  [[nodiscard]] static PackId new_id();
  [[nodiscard]] std::string path_of(PackId pack) const;

  Result<File> create(PackId pack) const;
  Result<void> remove(PackId pack);
  Result<void> cut(PackId pack, std::uint64_t size) const;
  Result<void> sync() const { return folder_.sync(); }

  Result<std::map<PackId, PackFile>> list() const;
  // Nothing if it is gone.
  Result<std::optional<PackFile>> look_at(PackId pack) const;
  Result<std::int64_t> checksum(PackId pack) const;
  // Shorter than the extent if the pack has been cut.
  Result<std::string> read(PackId pack, const Extent& extent);
  // The pack's intact records, found without the index, also those that follow a damaged one.
  Result<Extents> scan(PackId pack);

 private:
  Result<std::shared_ptr<const File>> open(PackId pack);

  File folder_;
  std::mutex mutex_;
  std::map<PackId, std::shared_ptr<const File>> open_packs_;
};

}  // namespace agents::store
