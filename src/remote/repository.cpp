// Listing a remote, and its packs.

#include "remote/repository.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"

namespace agents::remote {
namespace {

constexpr const char* kCacheFile = "cache";

std::string_view id_of(const Copy& copy) {
  return copy.entry->id.view();
}

}  // namespace

Repository::Repository(std::unique_ptr<Storage> storage, std::string passphrase,
                       const std::filesystem::path& caches)
    : storage_(std::move(storage)),
      cache_folder_(caches / Digest::of(storage_->location()).hex().substr(0, kNameDigits)),
      keys_(std::move(passphrase), cache_folder_),
      cache_(load_cache(cache_folder_ / kCacheFile)) {}

Repository::~Repository() {
  if (!cache_changed_) return;
  std::ignore = without_exceptions([&] { return save_cache(cache_, cache_folder_ / kCacheFile); });
}

void Repository::forget_cache() {
  copies_.clear();
  listed_packs_.clear();
  cache_ = {};
  cache_changed_ = true;
}

Result<bool> Repository::refresh(const Context& context) {
  listed_records_ = TRY(list_objects(*storage_, kRecords, context));
  drop_stale(kRecords, listed_records_);
  return refresh_packs(context);
}

Result<bool> Repository::refresh_packs(const Context& context) {
  constexpr int kMostListings = 5;
  for (int listings = 0; listings < kMostListings; ++listings) {
    // In this order: a pack is deleted before its removal, and a key is written before all else.
    listed_removals_ = TRY(list_objects(*storage_, kRemovals, context));
    Listing packs = TRY(list_objects(*storage_, kPacks, context));
    TRY(keys_.load(*storage_, listed_records_, context));
    if (!TRY(read_removals(context))) continue;
    const bool differ = packs != listed_packs_;
    listed_packs_ = std::move(packs);
    TRY(read_tables(context));
    return differ;
  }
  return fail(ErrorCode::kBusy, "the remote keeps changing", "gc is at work there", "try again");
}

Result<void> Repository::read_tables(const Context& context) {
  copies_.clear();
  unreadable_packs_.clear();
  const auto is_stale = [&](const auto& known) {
    const auto listed = listed_packs_.find(known.first);
    return listed == listed_packs_.end() || listed->second != known.second.size;
  };
  if (std::erase_if(cache_.packs, is_stale) > 0) {
    cache_.whole.clear();
    cache_changed_ = true;
  }
  std::vector<const Listing::value_type*> unknown;
  for (const auto& listed : listed_packs_) {
    if (!cache_.packs.contains(listed.first)) unknown.push_back(&listed);
  }
  TRY(parallel_requests(unknown.size(), [&](std::size_t i) -> Result<void> {
    const auto& [name, size] = *unknown[i];
    auto pack = read_table(*storage_, keys_, name, size, context);
    if (!pack && pack.error().code != ErrorCode::kDamaged) return Failure(pack.error());
    const std::scoped_lock lock(mutex_);
    if (!pack) {
      unreadable_packs_[name] = pack.error();
    } else if (*pack) {
      cache_.packs[name] = std::move(**pack);
      cache_changed_ = true;
    }
    return {};
  }));
  for (const auto& [name, pack] : cache_.packs) {
    for (const Pack::Entry& entry : pack.entries) copies_.push_back({&entry, &pack});
  }
  std::ranges::stable_sort(copies_, {}, id_of);
  return {};
}

std::span<const Copy> Repository::copies(const Digest& id) const {
  const auto found = std::ranges::equal_range(copies_, id.view(), {}, id_of);
  return {found.begin(), found.end()};
}

bool Repository::is_dependable(const Pack& pack) const {
  return !pack.is_suspect && !removed_.retired.contains(pack.name);
}

void Repository::suspect(const std::string& pack) {
  const std::scoped_lock lock(mutex_);
  cache_.packs.at(pack).is_suspect = true;
  cache_.whole.clear();
  cache_changed_ = true;
}

Result<PackBuilder> Repository::new_pack(Writer& writer, const Batch& batch) const {
  std::string name = writer.new_name(kPacks);
  ObjectKey key = TRY(keys_.new_key(name));
  return PackBuilder(std::move(name), std::move(key), batch);
}

Result<std::uint64_t> Repository::upload(PackBuilder& builder, const Context& context) {
  if (builder.empty()) return 0;
  Pack pack = TRY(builder.upload(*storage_, context));
  const std::uint64_t size = pack.size;
  const std::string name = pack.name;
  bytes_sent_ += size;
  const std::scoped_lock lock(mutex_);
  cache_.packs[name] = std::move(pack);
  cache_changed_ = true;
  return size;
}

}  // namespace agents::remote
