#include "remote/evacuation.hpp"

#include <algorithm>
#include <mutex>

#include "base/errors.hpp"
#include "remote/download.hpp"

namespace agents::remote {
namespace {

constexpr std::uint64_t kSmallPack = kPackSize / 8;
constexpr std::size_t kFewSmallPacks = 8;

// The bytes of the chunks in `homeless` that it holds.
std::uint64_t useful_bytes(const Pack& pack, const store::DigestSet& homeless) {
  std::uint64_t bytes = 0;
  for (const Pack::Entry& entry : pack.entries) {
    if (homeless.contains(entry.id)) bytes += entry.length;
  }
  return bytes;
}

bool is_worth_keeping(const Pack& pack, const store::DigestSet& homeless) {
  if (pack.entries.empty()) return false;
  const std::uint64_t all = std::uint64_t{pack.entries.back().offset} + pack.entries.back().length;
  return useful_bytes(pack, homeless) * 10 >= all * 9;
}

// Returns the chunks that have no good copy.
Result<Losses> copy_chunks(Repository& repository, std::vector<Digest> ids,
                           const Context& context) {
  const auto first_copy = [&](const Digest& id) { return repository.copies(id).front(); };
  // Neighbours stay neighbours.
  std::ranges::sort(ids, {}, [&](const Digest& id) {
    const Copy copy = first_copy(id);
    return std::pair(std::string_view(copy.pack->name), copy.entry->offset);
  });
  const auto size_of = [&](const Digest& id) -> Result<std::uint64_t> {
    return first_copy(id).entry->length;
  };
  Writer writer;
  Losses losses;
  for (const Batch& batch : TRY(plan_packs(ids, size_of))) {
    PackBuilder pack = TRY(repository.new_pack(writer, batch));
    std::mutex mutex;
    const auto add = [&](const Digest& id, std::string_view record) -> Result<void> {
      TRY(check_chunk(id, record));
      const std::scoped_lock lock(mutex);
      return pack.add(id, record);
    };
    losses.merge(TRY(download(repository, batch.ids, add, context)));
    TRY(repository.upload(pack, context));
  }
  return losses;
}

}  // namespace

Retirement choose_retirement(const Repository& repository, const store::DigestSet& live,
                             const Names& notices) {
  std::set<std::string_view> writers;
  for (const std::string& notice : notices) writers.insert(writer_of(notice));
  const auto is_settled = [&](const std::string& name) {
    return !writers.contains(writer_of(name));
  };
  std::vector<const Pack*> packs;
  for (const auto& [name, pack] : repository.packs()) {
    if (is_settled(name) && repository.is_dependable(pack)) packs.push_back(&pack);
  }
  std::ranges::stable_sort(packs, std::greater(), &Pack::size);
  const auto is_small = [](const Pack* pack) { return pack->size < kSmallPack; };
  const bool merges = std::cmp_greater(std::ranges::count_if(packs, is_small), kFewSmallPacks);

  Names kept;
  store::DigestSet homeless = live;
  for (const Pack* pack : packs) {
    if ((merges && is_small(pack)) || !is_worth_keeping(*pack, homeless)) continue;
    kept.insert(pack->name);
    for (const Pack::Entry& entry : pack->entries) homeless.erase(entry.id);
  }
  Retirement retirement;
  for (const auto& [name, size] : repository.listed_packs()) {
    const bool is_retired = repository.removed().retired.contains(name);
    if (!is_retired && (kept.contains(name) || !is_settled(name))) continue;
    retirement.packs.insert(name);
    retirement.freed += size;
  }
  for (const Digest& id : homeless) {
    const std::span<const Copy> copies = repository.copies(id);
    if (copies.empty()) continue;
    retirement.freed -= std::min<std::uint64_t>(retirement.freed, copies.front().entry->length);
  }
  return retirement;
}

Result<Names> evacuate(Repository& repository, const Names& packs, const store::DigestSet& live,
                       const Context& context) {
  std::vector<Digest> needed;
  bool any_missing = false;
  const auto is_leaving = [&](const Copy& copy) { return packs.contains(copy.pack->name); };
  for (const Digest& id : live) {
    const std::span<const Copy> copies = repository.copies(id);
    any_missing |= copies.empty();
    if (std::ranges::any_of(copies, is_leaving)) needed.push_back(id);
  }
  // A copy elsewhere counts only once it has been read.
  const Losses alone =
      TRY(download(repository, std::move(needed), check_chunk, context, From::kDependablePacks));
  Names empty = packs;
  for (const auto& [id, error] : TRY(copy_chunks(repository, ids_of(alone), context))) {
    for (const Copy& copy : repository.copies(id)) empty.erase(copy.pack->name);
  }
  if (!any_missing) return empty;
  for (const auto& [name, error] : repository.unreadable_packs()) empty.erase(name);
  return empty;
}

}  // namespace agents::remote
