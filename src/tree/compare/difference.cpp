#include "tree/compare/difference.hpp"

#include <set>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"
#include "tree/hard_links.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;
using Pair = Counterparts<Entry>;

class Comparison {
 public:
  explicit Comparison(const Job& job) : job_(job), filter_(job.scope) {}

  Result<std::optional<Difference>> run(const Tree& before, const Tree& after) {
    const Pair roots{before.top(), after.top()};
    auto difference = TRY(compare(roots, ""));
    if (!before.hard_links || !after.hard_links || before.hard_links == after.hard_links) {
      return difference;
    }
    // A name that comes or goes is no change of the file's other names.
    std::set<std::string_view> one_sided;
    for (const Difference* change : flatten(difference)) {
      if (!change->same_kind()) one_sided.insert(change->path);
    }
    const auto is_in_both = [&](const std::string& path) {
      return is_in_scope(path, filter_) &&
             !any_part_of(path, [&](std::string_view part) { return one_sided.contains(part); });
    };
    relinked_ = relinked_names(restricted(*before.hard_links, is_in_both),
                               restricted(*after.hard_links, is_in_both));
    if (relinked_.empty()) return difference;
    return compare(roots, "");
  }

 private:
  Result<std::optional<Difference>> compare(const Pair& pair, std::string path) {
    const auto [before, after] = pair;
    const bool relinked = relinked_.contains(path);
    const bool alike =
        before != nullptr && after != nullptr && before->same_metadata(*after) && !relinked;
    const bool same_bytes =
        before != nullptr && after != nullptr && TRY(have_same_bytes(*before, *after, job_));
    if (alike && same_bytes && !holds_relinked(path)) return std::nullopt;
    TRY(job_.context.check());

    Difference difference{.path = std::move(path), .relinked = relinked};
    if (before != nullptr) difference.before = std::make_unique<Entry>(*before);
    if (after != nullptr) difference.after = std::make_unique<Entry>(*after);
    // So that same_content() is right about the two sides, however each was cut.
    if (same_bytes && before->is_blob()) {
      difference.after->state = before->state;
      difference.after->link = before->link;
    }
    if ((before != nullptr && !before->is_captured()) ||
        (after != nullptr && !after->is_captured())) {
      return difference;
    }
    TRY(add_children(difference));
    if (difference.only_leads_on() && difference.children.empty()) return std::nullopt;
    return difference;
  }

  Result<void> add_children(Difference& folder) {
    const Listing old_entries = TRY(list(folder.before.get(), folder.path));
    const Listing new_entries = TRY(list(folder.after.get(), folder.path));
    for (const Pair& child : pair_up(old_entries, new_entries, &Entry::name)) {
      std::string path = child_path(folder.path, child.either().name);
      if (is_left_out(child, path)) {
        folder.holds_left_out |= child.before != nullptr;
      } else if (auto found = TRY(descend([&] { return compare(child, std::move(path)); }))) {
        folder.holds_left_out |= found->holds_left_out;
        folder.children.push_back(std::move(*found));
      }
    }
    return {};
  }

  Result<Listing> list(const Entry* folder, const std::string& path) {
    auto listing = load_listing(folder, job_.store);
    if (listing) return listing;
    return Failure(retitled(
        listing.error(), "cannot list " + quote(path.empty() ? "." : path) + " in the checkpoint"));
  }

  bool is_left_out(const Pair& pair, const std::string& path) const {
    bool any_captured = false;
    for (const Entry* entry : {pair.before, pair.after}) {
      if (entry == nullptr || !entry->is_captured()) continue;
      if (filter_.leaves_out(path, entry->kind == Kind::kDirectory)) return true;
      any_captured = true;
    }
    return !any_captured;
  }

  bool holds_relinked(const std::string& folder) const {
    if (relinked_.empty()) return false;
    const std::string prefix = folder.empty() ? "" : folder + "/";
    const auto first = relinked_.lower_bound(prefix);
    return first != relinked_.end() && first->starts_with(prefix);
  }

  const Job& job_;
  Filter filter_;
  std::set<std::string> relinked_;
};

}  // namespace

bool Difference::same_kind() const {
  if (!before || !after || before->kind != after->kind) return false;
  return after->kind != Kind::kDatabase || before->engine_name() == after->engine_name();
}

std::vector<const Difference*> flatten(const Difference& difference) {
  std::vector<const Difference*> all;
  for (std::vector pending = {&difference}; !pending.empty();) {
    all.push_back(pending.back());
    pending.pop_back();
    const auto& children = all.back()->children;
    for (std::size_t i = children.size(); i > 0; --i) pending.push_back(&children[i - 1]);
  }
  return all;
}

std::vector<const Difference*> flatten(const std::optional<Difference>& difference) {
  return difference ? flatten(*difference) : std::vector<const Difference*>();
}

bool is_in_scope(const std::string& file, const Filter& filter) {
  return !any_part_of(file, [&](std::string_view part) {
    return !part.empty() && filter.leaves_out(part, part.size() < file.size());
  });
}

Result<std::optional<Difference>> find_difference(const Tree& before, const Tree& after,
                                                  const Job& job) {
  if (!before.root && !after.root) return std::nullopt;
  return Comparison(job).run(before, after);
}

}  // namespace agents::tree
