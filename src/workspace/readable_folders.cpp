#include "workspace/readable_folders.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "tree/hidden_paths.hpp"
#include "workspace/hiding/patterns.hpp"

namespace agents::workspace {
namespace {

std::vector<fs::path> paths_not_to_read(UnitOfWork& unit) {
  std::vector<fs::path> paths = unit.secret_files();
  for (const GuardedPath& guard : unit.guarded_paths()) {
    if (!guard.readable) paths.push_back(guard.path);
  }
  return paths;
}

}  // namespace

std::vector<ReadableFolder> readable_folders(UnitOfWork& unit, const std::vector<LocalFiles>& all) {
  const std::vector<fs::path> barred = paths_not_to_read(unit);
  const auto has_sandbox = [&](const ResourceRecord& original) {
    return std::ranges::any_of(unit.resources(), [&](const ResourceRecord& each) {
      return each.original_id == original.id;
    });
  };
  std::vector<ReadableFolder> searched;
  std::vector<ReadableFolder> others = {{}};
  for (const auto& [record, path] : all) {
    if (record->is_hidden_clone() || !unit.is_visible(record->id) ||
        std::ranges::count(barred, path) > 0) {
      continue;
    }
    ReadableFolder folder{path, hidden_in(unit, *record)};
    for (const fs::path& each : barred) {
      if (is_within(each, path))
        folder.hidden.push_back(tree::exact_pattern(each.lexically_relative(path)));
    }
    // Elsewhere a path means what it would to SQL that is not confined.
    (unit.is_restricted() && !has_sandbox(*record) ? searched : others)
        .push_back(std::move(folder));
  }
  std::ranges::move(others, std::back_inserter(searched));
  return searched;
}

}  // namespace agents::workspace
