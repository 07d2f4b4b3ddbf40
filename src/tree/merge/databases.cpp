#include "tree/merge/databases.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/three.hpp"
#include "tree/databases.hpp"

namespace agents::tree {
namespace {

Result<std::unique_ptr<Checkpointable>> engine_for(const Entry& database, const std::string& path,
                                                   const Root& root) {
  return checkpoints_at(*TRY(engine_of(database)), path.empty() ? root.path : root.path / path,
                        root.config);
}

// A database's file first, and then its journals.
using Family = std::vector<Sides>;

Family family_of(const std::string& owner, const std::string& folder,
                 const Three<const Listing*>& listings) {
  std::set<std::string> names = {owner};
  for (const Role role : kRoles) {
    for (const Entry& entry : *listings[role]) {
      if (entry.name.starts_with(owner) && owner_of_sidecar(entry.name) == owner) {
        names.insert(entry.name);
      }
    }
  }
  Family family;
  for (const std::string& name : names) {
    family.push_back({child_path(folder, name), find_entry(*listings.base, name),
                      find_entry(*listings.ours, name), find_entry(*listings.theirs, name)});
  }
  return family;
}

bool is_plain_database(const Family& family) {
  constexpr std::uint64_t kSmallestPage = 512;
  bool has_pages = false;
  for (const Sides& file : family) {
    for (const Entry* side : {file.base, file.ours, file.theirs}) {
      if (side == nullptr) continue;
      if (side->kind != Entry::Kind::kFile) return false;
      has_pages |= &file == family.data() && side->size > 0 && side->size % kSmallestPage == 0;
    }
  }
  return has_pages;
}

Result<bool> theirs_wins(const Family& family, const MergeRun& run) {
  const auto is_named = [&](const Sides& file) {
    return !run.choice.paths_naming(file.path, false).empty();
  };
  if (!run.takes(family.front()) && std::none_of(family.begin() + 1, family.end(), is_named)) {
    return false;
  }
  if (!run.has_base) return true;
  bool is_changed = false;
  bool is_at_base = true;
  bool is_at_theirs = true;
  bool is_between = true;
  for (const Sides& file : family) {
    if (file.path.ends_with("-shm")) continue;  // It holds no data, and even a reader changes it.
    const bool at_base = TRY(run.same_substance(file.path, file.ours, file.base));
    const bool at_theirs = TRY(run.same_substance(file.path, file.ours, file.theirs));
    is_changed |= !TRY(run.same_substance(file.path, file.base, file.theirs));
    is_at_base &= at_base;
    is_at_theirs &= at_theirs;
    is_between &= at_base || at_theirs;
  }
  if (!is_changed || is_at_theirs) return false;
  return is_at_base || (run.merge.resumes && is_between) ||
         run.merge.settle(family.front().conflict("it or its journal has changed since"));
}

}  // namespace

Entry with_state(Entry database, const Manifest& state) {
  database.text = state.format;
  database.link = state.root;
  database.state = state.state;
  database.size = state.size;
  return database;
}

Merge merge_of_tables(const std::string& name, const Merge& whole, const Choice& choice) {
  Merge tables = choice.for_database(name);
  tables.on_conflict = whole.on_conflict;
  tables.resumes = whole.resumes;
  return tables;
}

void gather(Merge& tables, const std::string& name, Merge& whole) {
  Conflicts found = std::exchange(tables.conflicts, {});
  whole.conflicts.count += found.count - found.listed.size();
  const bool is_blocking = whole.conflicts.blocking || found.blocking;
  for (Conflict& conflict : found.listed) {
    conflict.database = name;
    whole.block(std::move(conflict));
  }
  whole.conflicts.blocking = is_blocking;
  whole.found.insert(tables.found.begin(), tables.found.end());
}

Result<Entry> merge_tables(const Sides& sides, const MergeRun& run) {
  if (run.merged_databases.contains(sides.path)) return *sides.ours;
  Merge tables = merge_of_tables(sides.name(), run.merge, run.choice);
  Patch& patch = tables.patches.emplace_back(Patch{.theirs = manifest_of(*sides.theirs)});
  if (run.has_base) patch.base = manifest_of(*sides.base);
  const auto engine = TRY(engine_for(*sides.ours, sides.path, run.root));
  const Manifest merged = TRY(engine->merge(manifest_of(*sides.ours), tables, unscoped(run.job)));
  gather(tables, sides.name(), run.merge);
  return with_state(*sides.ours, merged);
}

Result<bool> has_chosen_tables(const Sides& sides, const MergeRun& run) {
  if (!run.choice.may_take_tables_of(sides.name())) return false;
  bool has_any = false;
  for (const Entry* side : {sides.base, sides.ours, sides.theirs}) {
    if (!is_database(side)) continue;
    // A merge without a change tells which tables there are.
    const Manifest state = manifest_of(*side);
    Merge probe{.patches = {{state, state}}, .selection = {.tables = run.merge.selection.tables}};
    TRY(TRY(engine_for(*side, sides.path, run.root))->merge(state, probe, unscoped(run.job)));
    has_any = has_any || !probe.found.empty();
    run.merge.found.merge(probe.found);
  }
  return has_any;
}

Result<std::map<std::string, Outcome>> merge_plain_databases(const Difference& folder,
                                                             const Listing& ours,
                                                             const MergeRun& run) {
  std::set<std::string> owners;
  const auto note_owner = [&](const Entry& entry) {
    if (const auto owner = owner_of_sidecar(entry.name)) owners.emplace(*owner);
  };
  std::ranges::for_each(ours, note_owner);
  for (const Difference& child : folder.children) note_owner(child.either());
  std::map<std::string, Outcome> outcomes;
  if (owners.empty()) return outcomes;

  const Listing base = TRY(load_listing(folder.before.get(), run.job.store));
  const Listing theirs = TRY(load_listing(folder.after.get(), run.job.store));
  for (const std::string& owner : owners) {
    const Family family = family_of(owner, folder.path, {&base, &ours, &theirs});
    if (!is_plain_database(family)) continue;
    const bool takes_theirs = TRY(theirs_wins(family, run));
    for (const Sides& file : family) {
      outcomes[file.any().name] = copy_of(takes_theirs ? file.theirs : file.ours);
    }
  }
  return outcomes;
}

}  // namespace agents::tree
