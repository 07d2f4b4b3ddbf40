#include "handlers/container/restore/goal.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/coverage.hpp"
#include "tree/compare/equivalence.hpp"
#include "tree/merge/merge.hpp"
#include "tree/restore/amendments.hpp"

namespace agents::handlers::container {
namespace {

using tree::Difference;
using tree::Entry;

Result<void> adopt_owners(Entry& entry, const Entry* other, ChunkStore& store) {
  if (other == nullptr || !other->is_captured() || !entry.is_captured()) return {};
  entry.permissions.owner = other->permissions.owner;
  entry.permissions.group = other->permissions.group;
  if (!tree::is_folder(&entry) || entry.link == other->link) return {};
  tree::Listing listing = TRY(tree::load_listing(&entry, store));
  const tree::Listing others = TRY(tree::load_listing(other, store));
  for (Entry& child : listing) {
    TRY(descend([&] { return adopt_owners(child, tree::find_entry(others, child.name), store); }));
  }
  return tree::save_listing(listing, entry, store);
}

bool is_excluded(const std::unique_ptr<Entry>& entry) {
  return entry && entry->kind == Entry::Kind::kExcluded;
}

// False if nothing remains of `change`.
Result<bool> drop_what_one_side_covers(Difference& change) {
  if (change.before && change.after && (is_excluded(change.before) || is_excluded(change.after)))
    return false;
  for (Difference& child : std::exchange(change.children, {})) {
    if (TRY(descend([&] { return drop_what_one_side_covers(child); })))
      change.children.push_back(std::move(child));
  }
  return !change.children.empty() || !change.only_leads_on();
}

// What a stopped container shows where a running one has a mount.
Result<bool> is_placeholder(const Entry& entry, ChunkStore& store) {
  return entry.size == 0 && entry.kind != Entry::Kind::kSymlink &&
         TRY(tree::load_listing(&entry, store)).empty();
}

}  // namespace

Result<Manifest> comparable(const Manifest& state, const Manifest& counterpart, const Job& job) {
  if (state.format != "tree/1") return state;
  tree::Tree exported = TRY(tree::load_tree(state, job.store));
  if (exported.scanned_ns != 0 || !exported.root) return state;
  const tree::Tree reference = TRY(tree::load_tree(counterpart, job.store));
  TRY(adopt_owners(*exported.root, reference.top(), job.store));
  return tree::save_tree(exported, job.store);
}

Result<bool> are_equivalent(const Manifest& one, const Manifest& other, const Job& job) {
  const Manifest first = TRY(comparable(one, other, job));
  const tree::Tree second = TRY(tree::load_tree(TRY(comparable(other, first, job)), job.store));
  auto difference = TRY(tree::find_difference(TRY(tree::load_tree(first, job.store)), second, job));
  if (!difference || !TRY(drop_what_one_side_covers(*difference))) return true;
  return tree::equivalent(*difference, job);
}

Result<Manifest> merge_into(const Manifest& ours, Merge& merge, const Job& job) {
  for (Patch& patch : merge.patches) {
    if (patch.base) patch.base = TRY(comparable(*patch.base, ours, job));
    patch.theirs = TRY(comparable(patch.theirs, patch.base.value_or(ours), job));
  }
  return tree::merge_trees(ours, merge, {.path = "/"}, job);
}

Result<tree::Goal> goal_in_container(const Manifest& present, const Manifest& target,
                                     const Job& job) {
  const tree::Tree now = TRY(tree::load_tree(present, job.store));
  tree::Tree wanted = TRY(tree::load_tree(TRY(comparable(target, present, job)), job.store));
  tree::Goal goal = TRY(tree::goal_of(now, std::move(wanted), "/", job));
  const auto difference = TRY(tree::find_difference(now, goal.tree, job));
  tree::Amendments spared;
  for (const Difference* change : tree::flatten(difference)) {
    if (!is_excluded(change->before) || !change->after) continue;
    const std::string& why = change->before->text;
    const bool is_out_of_reach = why == kUnreadableTmpfs || why == kPathTooLong;
    const bool is_empty = TRY(is_placeholder(*change->after, job.store));
    if (!is_out_of_reach && !is_empty && why != kProvided) continue;
    spared.keep(change->path, change->before.get());
    if (is_out_of_reach) spared.warn(quote("/" + change->path) + " was not restored: " + why);
  }
  TRY(spared.apply(goal.tree, goal.warnings, now, job.store));
  return goal;
}

}  // namespace agents::handlers::container
