#include "store/pack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "store/checksum.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

constexpr std::size_t kScanSize = std::size_t{128} << 10U;
constexpr std::size_t kMaxOpenPacks = 64;
constexpr std::size_t kIdDigits = 15;  // So that an id fits a signed 64-bit integer.

std::string name_of(PackId pack) {
  return fmt::format("{:0{}x}.pack", pack, kIdDigits);
}

PackId parse_id(std::string_view hex) {
  PackId pack = 0;
  std::from_chars(hex.begin(), hex.end(), pack, 16);
  return pack;
}

Result<std::string> read_extent(const File& file, const Extent& extent) {
  if (extent.offset > INT64_MAX / 2) return std::string();  // Only a damaged index says so.
  std::string record(std::min(extent.length, kMaxChunkSize + RecordHeader::kSize), '\0');
  record.resize(TRY(file.read_at(extent.offset, record)));
  return record;
}

// The first intact record that starts at `offset` or later.
Result<std::optional<std::pair<Digest, Extent>>> next_record(const File& file, std::uint64_t offset,
                                                             std::uint64_t end) {
  // Unless the pack is damaged, the first try is right.
  for (std::size_t places = 1; offset < end; offset += std::exchange(places, kScanSize)) {
    const std::string window = TRY(read_extent(file, {offset, places + RecordHeader::kSize}));
    for (std::size_t at = 0; at < std::min(places, window.size()); ++at) {
      const auto header = RecordHeader::parse(std::string_view(window).substr(at));
      if (!header || offset + at + header->record_size() > end) continue;
      const Extent extent{offset + at, header->record_size()};
      const std::string start =
          TRY(read_extent(file, {extent.offset + RecordHeader::kSize, sizeof(std::uint32_t)}));
      if (header->may_precede(start) && decode_record(header->id, TRY(read_extent(file, extent)))) {
        return std::pair(header->id, extent);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void sort_by_offset(Placed& chunks) {
  std::ranges::sort(chunks, {}, [](const auto& chunk) { return chunk.second.offset; });
}

// These bound the memory of a draft, and what gc rewrites to drop one chunk.
bool is_full_pack(std::uint64_t size, std::size_t chunks) {
  return size >= std::uint64_t{128} << 20U || chunks >= 65536;
}

PackFile PackFile::of(const Stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          (status.st_ctim.tv_sec * 1'000'000'000) + status.st_ctim.tv_nsec};
}

PackId PackFolder::new_id() {
  return parse_id(random_hex(kIdDigits));
}

std::string PackFolder::path_of(PackId pack) const {
  return folder_.name_of(name_of(pack));
}

Result<File> PackFolder::create(PackId pack) const {
  return folder_.open_child(name_of(pack), O_RDWR | O_CREAT | O_EXCL);
}

Result<void> PackFolder::remove(PackId pack) {
  const std::scoped_lock lock(mutex_);
  open_packs_.erase(pack);  // An open file keeps its room.
  return remove_recursively(folder_, name_of(pack));
}

Result<void> PackFolder::cut(PackId pack, std::uint64_t size) const {
  return TRY(folder_.open_child(name_of(pack), O_WRONLY)).resize(size);
}

Result<std::map<PackId, PackFile>> PackFolder::list() const {
  std::map<PackId, PackFile> files;
  for (const std::string& name : TRY(folder_.list())) {
    const PackId pack = parse_id(name);
    if (name != name_of(pack)) continue;
    if (const auto file = TRY(look_at(pack))) files[pack] = *file;
  }
  return files;
}

Result<std::optional<PackFile>> PackFolder::look_at(PackId pack) const {
  const std::optional<Stat> status = TRY(examine(folder_, name_of(pack)));
  if (!status) return std::nullopt;
  return PackFile::of(*status);
}

Result<std::int64_t> PackFolder::checksum(PackId pack) const {
  const File file = TRY(folder_.open_child(name_of(pack), O_RDONLY));
  Checksum sum;
  std::string buffer(kScanSize, '\0');
  while (const std::size_t size = TRY(file.read(buffer))) sum.add({buffer.data(), size});
  return sum.value();
}

Result<std::string> PackFolder::read(PackId pack, const Extent& extent) {
  return read_extent(*TRY(open(pack)), extent);
}

Result<Extents> PackFolder::scan(PackId pack) {
  const std::shared_ptr<const File> file = TRY(open(pack));
  const auto end = static_cast<std::uint64_t>(TRY(file->status()).st_size);
  Extents extents;
  std::uint64_t offset = kPackMagic.size();
  while (const auto record = TRY(next_record(*file, offset, end))) {
    extents.insert(*record);
    offset = record->second.offset + record->second.length;
  }
  return extents;
}

Result<std::shared_ptr<const File>> PackFolder::open(PackId pack) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = open_packs_.find(pack); found != open_packs_.end()) return found->second;
  if (open_packs_.size() >= kMaxOpenPacks) open_packs_.clear();
  auto file = std::make_shared<const File>(TRY(folder_.open_child(name_of(pack), O_RDONLY)));
  open_packs_[pack] = file;
  return file;
}

}  // namespace agents::store
