// Which packs a state relies on, so that a checkpoint need not look at the others.
//
// A capture gets a chunk's name from put(), which looks at the chunk's pack, or from the state that
// it starts from. So a new state lies within the packs of that one, those that put() has looked at,
// and the new ones.

#include <algorithm>

#include "base/errors.hpp"
#include "store/inspection.hpp"
#include "store/reachability.hpp"
#include "store/store.hpp"

namespace agents::store {
namespace {

// A list that is handed on keeps the packs that are no longer needed, so it is made anew at times.
bool has_grown_stale(const Holders& holders) {
  constexpr std::size_t kSlack = 16;
  return holders.packs.size() > (2 * holders.exact_count) + kSlack;
}

}  // namespace

Result<std::optional<Holders>> Store::rely_on(const Digest& root, const Context& context) {
  if (read_only_) return std::nullopt;
  std::unique_lock lock(mutex_);
  const std::optional<Holders> listed = index_.holders_of(root).value_or(std::nullopt);
  const bool is_usable = listed && !has_grown_stale(*listed);
  Holders holders = is_usable ? *listed : Holders();
  lock.unlock();
  Reachability links(*this, Reachability::Depth::kLinks, context);
  if (!is_usable) TRY(links.visit(root));
  lock.lock();
  TRY(with_losses([&]() -> Result<void> {
    if (!is_usable) {
      holders.packs = TRY(packs_holding(links.reached()));
      holders.exact_count = holders.packs.size();
      if (!links.found_damage()) unsaved_holders_[root] = holders;
    }
    return inspect_packs(index_, *packs_, holders.packs, {}, context);
  }));
  if (links.found_damage()) return std::nullopt;
  return holders;
}

void Store::note_capture(const Digest& root, Holders inherited) {
  const std::scoped_lock lock(mutex_);
  inherited.packs.insert(used_packs_.begin(), used_packs_.end());
  if (draft_) inherited.packs.insert(draft_id_);
  if (inherited.exact_count == 0) inherited.exact_count = inherited.packs.size();
  unsaved_holders_[root] = std::move(inherited);
}

Result<std::set<PackId>> Store::packs_holding(const DigestSet& chunks) {
  Index reader = TRY(Index::open_frozen(index_path_, read_only_));
  std::vector<Digest> in_key_order(chunks.begin(), chunks.end());
  std::ranges::sort(in_key_order, {}, &Digest::view);
  std::set<PackId> packs;
  for (const Digest& id : in_key_order) {
    if (draft_ && draft_->extents().contains(id)) {
      packs.insert(draft_id_);
    } else if (const std::optional<Placement> placement = TRY(reader.find(id))) {
      packs.insert(placement->pack);
    } else {
      TRY(index_.mark_lost(id));
    }
  }
  return packs;
}

}  // namespace agents::store
