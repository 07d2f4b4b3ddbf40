#include "tree/restore/amendments.hpp"

#include "base/errors.hpp"
#include "tree/hard_links.hpp"

namespace agents::tree {

void Amendments::keep(const std::string& path, const Entry* present) {
  grafts_[path] = present == nullptr ? std::nullopt : std::optional(*present);
  kept_.insert(path);
}

void Amendments::set(const std::string& path, Entry entry) {
  grafts_[path] = std::move(entry);
  kept_.erase(path);
}

Result<void> Amendments::apply(Tree& target, std::vector<std::string>& warnings,
                               const Tree& present, ChunkStore& store) const {
  warnings.insert(warnings.end(), warnings_.begin(), warnings_.end());
  if (grafts_.empty()) return {};
  target = TRY(with_grafts(std::move(target), grafts_, store));
  if (!target.hard_links) return {};

  // The graft that decides about a path: its own, or that of the nearest folder.
  const auto graft_of = [&](const std::string& path) {
    auto graft = grafts_.end();
    std::ignore = any_part_of(
        path, [&](std::string_view part) { return (graft = grafts_.find(part)) != grafts_.end(); });
    return graft;
  };
  const auto is_ungrafted = [&](const std::string& path) {
    return graft_of(path) == grafts_.end();
  };
  const auto is_kept = [&](const std::string& path) {
    const auto graft = graft_of(path);
    return graft != grafts_.end() && graft->second && kept_.contains(graft->first);
  };
  target.hard_links = combined(restricted(std::move(*target.hard_links), is_ungrafted),
                               restricted(present.hard_links.value_or(HardLinks()), is_kept));
  return {};
}

}  // namespace agents::tree
