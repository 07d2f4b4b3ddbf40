#include "workspace/hiding/patterns.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::workspace {
namespace {

const ResourceRecord& first_original(const UnitOfWork& unit, const ResourceRecord& record) {
  const auto original =
      std::ranges::find(unit.registered(), record.original_id, &ResourceRecord::id);
  return original == unit.registered().end() ? record : first_original(unit, *original);
}

// What `other`, which is at `place`, hides below `root`.
std::vector<std::string> hidden_by(const UnitOfWork& unit, const ResourceRecord& other,
                                   const fs::path& place, const fs::path& root) {
  const bool is_database = unit.is_kind_of(other, "database");
  if (is_database || unit.is_kind_of(other, "file")) {
    if (!is_within(place, root) ||
        !(is_database || tree::HiddenPaths(other.hidden).hides(place.filename().native()))) {
      return {};
    }
    if (place == root) return {"*"};
    const std::string file = tree::exact_pattern(place.lexically_relative(root));
    return {file, file + "-wal", file + "-journal", file + ".wal*", file + ".tmp/"};
  }
  if (is_within(root, place)) {
    return tree::seen_from_inside(other.hidden, root.lexically_relative(place));
  }
  if (!is_within(place, root)) return {};
  return tree::seen_from_outside(other.hidden, place.lexically_relative(root));
}

}  // namespace

std::vector<std::string> hidden_in(const UnitOfWork& unit, const ResourceRecord& record) {
  if (!unit.is_restricted()) return {};
  const ResourceRecord& original = first_original(unit, record);
  std::vector<std::string> patterns;
  const auto add = [&](const std::vector<std::string>& more) {
    patterns.insert(patterns.end(), more.begin(), more.end());
  };
  const std::vector<fs::path> roots =
      unit.is_kind_of(original, "database") ? std::vector<fs::path>() : unit.data_paths(original);
  for (const ResourceRecord& other : unit.registered()) {
    if (other.hidden.empty() || other.is_clone() || other.id == original.id) continue;
    for (const fs::path& place : unit.data_paths(other)) {
      for (const fs::path& root : roots) add(hidden_by(unit, other, place, root));
    }
  }
  // The last pattern decides, so the resource's own have the last word.
  if (record.hidden != original.hidden) add(record.hidden);
  add(original.hidden);
  return patterns;
}

}  // namespace agents::workspace
