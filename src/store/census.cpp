#include "store/census.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

bool is_small_pack(std::uint64_t size, std::size_t chunks) {
  constexpr std::size_t kSmallInAFullOne = 8;
  return !is_full_pack(size * kSmallInAFullOne, chunks * kSmallInAFullOne);
}

}  // namespace

Result<Census> take_census(const Index& index, const DigestSet* live) {
  Census census;
  TRY(index.for_each([&](const Digest& id, const Placement& placement) {
    if (live == nullptr || live->contains(id)) {
      census.survivors[placement.pack].emplace_back(id, placement.extent);
    } else {
      census.dead.push_back(id);
    }
  }));
  for (auto& [pack, chunks] : census.survivors) sort_by_offset(chunks);
  return census;
}

Result<bool> is_confirmed(const Census& census, DigestSet unconfirmed, PackFolder& packs,
                          const Context& context) {
  const std::map<PackId, PackFile> files = TRY(packs.list());
  for (const auto& [pack, chunks] : census.survivors) {
    TRY(context.check());
    if (!files.contains(pack)) return false;
    for (const auto& [id, extent] : chunks) {
      const auto header =
          RecordHeader::parse(TRY(packs.read(pack, {extent.offset, RecordHeader::kSize})));
      if (!header || header->id != id || header->record_size() != extent.length) return false;
      unconfirmed.erase(id);
    }
  }
  return unconfirmed.empty();
}

std::uint64_t size_with_only(const Placed& survivors) {
  if (survivors.empty()) return 0;
  std::uint64_t size = kPackMagic.size();
  for (const auto& [id, extent] : survivors) size += extent.length;
  return size;
}

Footprint footprint_of(const std::map<PackId, PackFile>& files) {
  Footprint footprint;
  for (const auto& [pack, file] : files) {
    footprint.bytes += file.size;
    if (is_small_pack(file.size, 0)) ++footprint.small_packs;
  }
  return footprint;
}

Result<Footprint> footprint_of(const fs::path& store) {
  if (!TRY(examine(store / "packs"))) return Footprint();
  return footprint_of(TRY(PackFolder(TRY(open_folder(store / "packs"))).list()));
}

Result<Footprint> indexed_footprint_of(const fs::path& store) {
  if (!TRY(examine(store / "index.db"))) return footprint_of(store);
  const auto sizes = Index::open_frozen(store / "index.db", true).and_then(&Index::pack_sizes);
  if (!sizes) return footprint_of(store);
  std::map<PackId, PackFile> files;
  for (const auto& [pack, size] : *sizes) files[pack].size = size;
  return footprint_of(files);
}

bool is_lightly_compressed(PackFolder& packs, PackId pack, const Placed& survivors) {
  constexpr std::uint64_t kLeastSize = std::uint64_t{1} << 20U;
  constexpr std::size_t kProbes = 16;
  constexpr std::uint64_t kWorthOnePartIn = 10;
  if (size_with_only(survivors) < kLeastSize) return false;
  std::uint64_t now = 0;
  std::uint64_t usual = 0;
  for (std::size_t i = 0; i < survivors.size(); i += (survivors.size() / kProbes) + 1) {
    const Digest& id = survivors[i].first;
    const std::string record = packs.read(pack, survivors[i].second).value_or("");
    const auto again = decode_record(id, record).and_then([&](const std::string& data) {
      return encode_record(id, data);
    });
    if (!again) return false;
    now += record.size();
    usual += again->size();
  }
  return usual < now - (now / kWorthOnePartIn);
}

bool is_worth_merging(const PackFile& file, const Placed& survivors) {
  return is_small_pack(file.size, survivors.size());
}

}  // namespace agents::store
