#include "tree/difference.hpp"

#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "tree/filter.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;
using Pair = Counterparts<Entry>;

bool is_left_out(const Pair& pair, const std::string& path, const Filter& filter) {
  bool any_captured = false;
  for (const Entry* entry : {pair.before, pair.after}) {
    if (entry == nullptr || !entry->is_captured()) continue;
    if (filter.leaves_out(path, entry->kind == Kind::kDirectory)) return true;
    any_captured = true;
  }
  return !any_captured;
}

Result<std::optional<Difference>> compare(const Pair& pair, std::string path, const Filter& filter,
                                          const Job& job) {
  const auto [before, after] = pair;
  const bool same_mode =
      before != nullptr && after != nullptr && before->permissions.mode == after->permissions.mode;
  if (same_mode && before->same_content(*after)) return std::nullopt;
  TRY(job.context.check());

  Difference difference{.path = std::move(path)};
  if (before != nullptr) difference.before = std::make_unique<Entry>(*before);
  if (after != nullptr) difference.after = std::make_unique<Entry>(*after);
  if ((before != nullptr && !before->is_captured()) ||
      (after != nullptr && !after->is_captured())) {
    return difference;
  }
  const Listing old_entries = TRY(load_listing(before, job.store));
  const Listing new_entries = TRY(load_listing(after, job.store));
  for (const Pair& child : pair_up(old_entries, new_entries, &Entry::name)) {
    std::string below = child_path(difference.path, child.either().name);
    if (is_left_out(child, below, filter)) {
      difference.holds_left_out |= child.before != nullptr;
    } else if (auto found = TRY(compare(child, std::move(below), filter, job))) {
      difference.holds_left_out |= found->holds_left_out;
      difference.children.push_back(std::move(*found));
    }
  }
  const bool both_folders = difference.same_kind() && difference.either().kind == Kind::kDirectory;
  if (both_folders && same_mode && difference.children.empty()) return std::nullopt;
  return difference;
}

}  // namespace

std::vector<const Difference*> flatten(const Difference& difference) {
  std::vector<const Difference*> all;
  for (std::vector pending = {&difference}; !pending.empty();) {
    all.push_back(pending.back());
    pending.pop_back();
    const auto& children = all.back()->children;
    for (auto child = children.rbegin(); child != children.rend(); ++child)
      pending.push_back(&*child);
  }
  return all;
}

Result<std::optional<Difference>> find_difference(const Tree& before, const Tree& after,
                                                  const Job& job) {
  if (!before.root && !after.root) return std::nullopt;
  return compare({before.top(), after.top()}, "", Filter(job.scope), job);
}

}  // namespace agents::tree
