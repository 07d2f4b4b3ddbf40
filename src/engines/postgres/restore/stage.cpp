#include "engines/postgres/restore/stage.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/restore/contents.hpp"
#include "engines/postgres/restore/large_object_sync.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/undumped.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::postgres {
namespace {

// An excluded table stays so under a new name.
std::set<std::string> kept_tables(const Capture& present, const rows::Snapshot& target) {
  std::set<std::string> excluded_oids;
  if (present.point.database() == CapturePoint::decode(target.note).database()) {
    for (const rows::Table& table : target.tables) {
      if (table.excluded) excluded_oids.insert(oid_of(table));
    }
  }
  std::set<std::string> names;
  for (const LiveTable& table : present.live) {
    if (table.stored.excluded || excluded_oids.contains(table.oid)) names.insert(table.stored.name);
  }
  return names;
}

// A child's definition does not say where its inherited columns stand.
std::set<std::string> reordered_tables(const Capture& present, const rows::Snapshot& target) {
  std::set<std::string> names;
  const auto name = &rows::Column::name;
  for (const rows::Table& table : present.tables) {
    const rows::Table* wanted = target.table(table.name);
    if (wanted != nullptr && !wanted->excluded && !table.excluded &&
        !std::ranges::equal(table.columns, wanted->columns, {}, name, name) &&
        std::ranges::is_permutation(table.columns, wanted->columns, {}, name, name)) {
      names.insert(table.name);
    }
  }
  return names;
}

Result<PlanOptions> plan_options(const Stage& stage, const Capture& present,
                                 RebuildScope rebuild_scope) {
  PlanOptions options{.rebuild_scope = rebuild_scope,
                      .kept_tables = kept_tables(present, stage.target),
                      .rebuilt_tables = reordered_tables(present, stage.target)};
  for (Record& role : TRY(stage.link.query(
           "SELECT rolname, current_user FROM pg_roles WHERE pg_has_role(oid, 'USAGE')"))) {
    options.roles.insert(std::move(role[0]));
    options.user = std::move(role[1]);
  }
  return options;
}

Result<void> check_nothing_is_lost(Link& link, const Capture& present, const SchemaPlan& plan,
                                   const std::set<std::string>& kept) {
  std::set<std::string> dropped;
  for (const Entry* entry : plan.undo) {
    if (entry->type == "TABLE") dropped.insert(name_of(*entry));
  }
  for (const LiveTable& table : present.live) {
    if (!kept.contains(table.stored.name) || !dropped.contains(table.stored.name)) continue;
    if (TRY(link.query("SELECT FROM ONLY " + table.sql_name + " LIMIT 1")).empty()) continue;
    return fail(ErrorCode::kConflict,
                "the excluded table " + quote(table.stored.name) + " would have to be dropped",
                "it, or something that it is built on, is not as in the checkpoint",
                "change that back by hand, or empty the table, then roll back again");
  }
  return {};
}

Result<void> read_definitions_back(const Stage& stage, Staged& staged) {
  Capture& reached = staged.reached;
  if (std::string catalogs = TRY(catalog_version(stage.link)); catalogs != reached.point.catalogs) {
    reached.entries = TRY(read_definitions(stage.link, stage.job.context));
    reached.point.catalogs = std::move(catalogs);
  }
  const auto shown = [](const Entries& entries) {
    const std::vector<rows::Object> objects = to_objects(entries);
    return std::vector<sql::SchemaObject>(objects.begin(), objects.end());
  };
  staged.misses = sql::diff_schemas(shown(stage.wanted.entries),
                                    shown(stage.wanted.without_spared(reached.entries)));
  return {};
}

Result<Staged> run_pass(const Stage& stage, const Capture& present, RebuildScope rebuild_scope) {
  Link& link = stage.link;
  const PlanOptions options = TRY(plan_options(stage, present, rebuild_scope));
  const Entries entries = stage.wanted.without_spared(present.entries);
  const SchemaPlan plan = plan_schema(entries, stage.wanted.entries, options);
  TRY(check_nothing_is_lost(link, present, plan, options.kept_tables));
  Staged staged{present};
  Builder builder(link, stage.target, stage.budget, options.user, options.kept_tables.empty());
  Contents contents(stage, present, !plan.empty(), staged);
  TRY(link.run("SET CONSTRAINTS ALL IMMEDIATE"));  // Pending checks would block ALTER TABLE.
  TRY(undo_entries(link, plan.undo, stage.budget));
  TRY(change_owners(link, plan.new_owners));
  TRY(builder.create(plan.before_rows));
  TRY(contents.restore_rows(builder, plan.indexes));
  TRY(builder.create(plan.after_rows));
  staged.reached.large_objects =
      TRY(sync_large_objects(link, staged.reached, stage.target, stage.budget, stage.job));
  TRY(contents.restore_views());
  TRY(contents.check_all_tables_exist());
  TRY(contents.restore_sequences());
  TRY(builder.create(plan.last));
  for (const std::string& line : builder.warnings()) staged.warn(line);
  staged.weakened_constraints = !builder.warnings().empty();
  TRY(read_definitions_back(stage, staged));
  return staged;
}

// Dropping an object can take along, or leave behind, what no dependency shows: a constant that
// named it, a flag on its table. Then a second pass starts from what the first has reached.
Result<Staged> with_second_pass(const Stage& stage, Staged first) {
  if (first.misses.empty() || stage.budget.was_spent()) return first;
  TRY(stage.link.run("SAVEPOINT first_pass"));
  auto second = run_pass(stage, first.reached, RebuildScope::kChanged);
  if (!second || second->misses.size() >= first.misses.size()) {
    TRY(stage.link.run("ROLLBACK TO first_pass"));
    return first;
  }
  for (std::string& line : first.warnings) second->warn(std::move(line));
  return second;
}

bool is_invalid_index(const ObjectChange& miss) {
  return equals_ignoring_case(miss.type, kInvalidIndex);
}

bool calls_for_rebuild(const ObjectChange& miss) {
  const bool is_about_database = miss.name == "DATABASE" || miss.type.starts_with("database");
  return miss.kind != ChangeKind::kModified && !is_invalid_index(miss) && !is_about_database;
}

}  // namespace

void Staged::warn(std::string line) {
  if (std::ranges::count(warnings, line) == 0) warnings.push_back(std::move(line));
}

Result<Staged> stage_restore(const Stage& stage, const Capture& present,
                             RebuildScope rebuild_scope) {
  Staged staged = TRY(with_second_pass(stage, TRY(run_pass(stage, present, rebuild_scope))));
  const bool may_rebuild = rebuild_scope == RebuildScope::kChanged &&
                           !staged.weakened_constraints && !stage.budget.may_commit();
  for (const ObjectChange& miss : staged.misses) {
    const std::string what = miss.type + " " + quote(miss.name);
    if (may_rebuild && calls_for_rebuild(miss)) return inexact("the " + what);
    staged.warn(what + (is_invalid_index(miss) ? " is not made again"
                                               : " is not as in the checkpoint; see: agents diff"));
  }
  return staged;
}

Result<bool> only_adds(const Stage& stage, const Capture& present) {
  const bool has_large_objects = !present.large_objects.list.pieces.empty();
  if (has_large_objects && large_objects_differ(present.large_objects, stage.target)) return false;
  if (present.tables.empty()) return true;
  const auto differs = [&](const rows::Table& table) {
    return differing_target(table, stage.target) != nullptr;
  };
  const PlanOptions options = TRY(plan_options(stage, present, RebuildScope::kChanged));
  const Entries entries = stage.wanted.without_spared(present.entries);
  return std::ranges::none_of(present.tables, differs) &&
         plan_schema(entries, stage.wanted.entries, options).undo.empty();
}

}  // namespace agents::engines::postgres
