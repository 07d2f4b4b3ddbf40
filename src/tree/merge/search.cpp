#include "tree/merge/search.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "tree/merge/databases.hpp"

namespace agents::tree {
namespace {

// Gets each entry as theirs, and says whether to look inside it.
using Visitor = std::function<Result<bool>(const Sides&)>;

Result<void> visit_from(const Entry* entry, const std::string& path, const Visitor& visit,
                        const Job& job) {
  if (entry == nullptr || !TRY(visit({.path = path, .theirs = entry}))) return {};
  TRY(job.context.check());
  for (const Entry& child : TRY(load_listing(entry, job.store))) {
    TRY(descend([&] { return visit_from(&child, child_path(path, child.name), visit, job); }));
  }
  return {};
}

}  // namespace

Result<void> note_what_is_named(const Tree& tree, const MergeRun& run) {
  Merge& merge = run.merge;
  const auto lacks_any = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](auto& name) { return !merge.found.contains(name); });
  };
  const auto note = [&](const Sides& place) -> Result<bool> {
    if (!place.theirs->is_captured()) return false;
    for (const std::string& path : {place.path, place.name()}) {
      for (std::string& typed : run.choice.paths_naming(path, is_folder(place.theirs))) {
        merge.found.insert(std::move(typed));
      }
    }
    if (is_database(place.theirs) && lacks_any(merge.selection.tables)) {
      TRY(has_chosen_tables(place, run));
    }
    return lacks_any(merge.selection.tables) ||
           (lacks_any(merge.selection.paths) && run.choice.may_name_inside(place.path));
  };
  return visit_from(tree.top(), "", note, run.job);
}

Result<void> note_databases_in_use(const Tree& base, const Tree& theirs, const MergeRun& run) {
  const Filter filter(run.job.scope);
  const auto note = [&](const Sides& place) -> Result<bool> {
    if (!place.theirs->is_in_use()) return true;
    const Outcome start = TRY(entry_at(base, place.path, run.job.store));
    if ((!start || start->is_captured()) && is_in_scope(place.path, filter) &&
        run.choice.may_take_tables_of(place.path)) {
      run.merge.refuse(
          {.kind = Conflict::Kind::kFile,
           .object = place.path,
           .reason = "what is to be brought in was not captured: it was " + std::string(kInUse)});
    }
    return false;
  };
  return visit_from(theirs.top(), "", note, run.job);
}

Result<std::vector<std::string>> chosen_databases(const Tree& tree, const MergeRun& run) {
  std::vector<std::string> paths;
  const auto note = [&](const Sides& place) -> Result<bool> {
    if (is_database(place.theirs) && run.choice.may_take_tables_of(place.name())) {
      paths.push_back(place.path);
    }
    return true;
  };
  TRY(visit_from(tree.top(), "", note, run.job));
  return paths;
}

}  // namespace agents::tree
