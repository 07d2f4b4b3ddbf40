#include "tree/merge/sql.hpp"

#include "base/errors.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/text.hpp"
#include "tree/databases.hpp"
#include "tree/merge/databases.hpp"
#include "tree/merge/merge.hpp"
#include "tree/merge/search.hpp"

namespace agents::tree {
namespace {

Result<std::vector<std::string>> differing_databases(const Tree& base, const Tree& theirs,
                                                     const MergeRun& run) {
  const auto changes = TRY(find_difference(base, theirs, run.job));
  std::vector<std::string> paths;
  for (const Difference* change : flatten(changes)) {
    const Sides sides = Sides::of(*change, nullptr);
    if ((!is_database(sides.base) && !is_database(sides.theirs)) ||
        !run.choice.may_take_tables_of(sides.name()) ||
        TRY(run.same_data(sides.path, sides.base, sides.theirs))) {
      continue;
    }
    if (run.merge.selection.tables.empty() || TRY(has_chosen_tables(sides, run))) {
      paths.push_back(sides.path);
    }
  }
  return paths;
}

Failure not_one_database(std::vector<std::string> paths) {
  constexpr std::size_t kMaxNamed = 10;
  const std::string message = paths.empty()
                                  ? "no database file in it differs"
                                  : count_of(paths.size(), "database file") + " are in question";
  paths.resize(std::min(paths.size(), kMaxNamed));
  for (std::string& path : paths) path = quote(path);
  return fail(paths.empty() ? ErrorCode::kUnsupported : ErrorCode::kAmbiguous, message,
              join(paths, ", "), on_command_line("choose one database file with --path"));
}

// A script may create a database, or empty it.
Result<Manifest> database_state(const Outcome& side, const Entry& database, const std::string& name,
                                const MergeRun& run) {
  if (side && is_database(&*side) && side->engine_name() == database.engine_name()) {
    return manifest_of(*side);
  }
  if (side) {
    return fail(ErrorCode::kUnsupported, quote(name) + " is not such a database in both states",
                side->is_captured() ? "" : side->why_not_captured(),
                on_command_line("leave out --sql"));
  }
  const TemporaryFolder empty = TRY(TemporaryFolder::create(run.root.config.scratch));
  return checkpoints_at(*TRY(engine_of(database)), empty.path() / "absent", run.root.config)
      ->capture(nullptr, unscoped(run.job));
}

}  // namespace

Result<void> write_sql(Merge& merge, const ByteSink& sink, const Root& root, const Job& job) {
  const Patch& patch = merge.patches.front();
  const Tree base = TRY(load_tree(patch.base.value_or(patch.theirs), job.store));
  const Tree theirs = TRY(load_tree(patch.theirs, job.store));
  const Choice choice = choice_of(merge, root);
  const std::set<std::string> none;
  const MergeRun run{merge, choice, root, none, job};
  if (!merge.selection.empty()) {
    for (const Tree* state : {&theirs, &base}) TRY(note_what_is_named(*state, run));
  }
  std::vector<std::string> paths = TRY(differing_databases(base, theirs, run));
  if (paths.empty() && (!merge.selection.paths.empty() || is_database(theirs.top()))) {
    paths = TRY(chosen_databases(theirs, run));
  }
  if (paths.size() != 1) return not_one_database(std::move(paths));

  const Outcome before = TRY(entry_at(base, paths.front(), job.store));
  const Outcome after = TRY(entry_at(theirs, paths.front(), job.store));
  const Entry& database = after && is_database(&*after) ? *after : *before;
  const std::string name = Sides{.path = paths.front(), .theirs = &database}.name();
  Merge tables = merge_of_tables(name, merge, choice);
  Patch& change = tables.patches.emplace_back();
  change.base = TRY(database_state(before, database, name, run));
  change.theirs = TRY(database_state(after, database, name, run));
  const fs::path file = paths.front().empty() ? root.path : root.path / paths.front();
  TRY(checkpoints_at(*TRY(engine_of(database)), file, root.config)
          ->write_sql(tables, sink, unscoped(job)));
  gather(tables, name, merge);
  return {};
}

}  // namespace agents::tree
