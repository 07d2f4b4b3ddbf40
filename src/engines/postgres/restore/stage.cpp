#include "engines/postgres/restore/stage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/merge/table_text.hpp"
#include "engines/postgres/restore/contents.hpp"
#include "engines/postgres/restore/counters.hpp"
#include "engines/postgres/restore/large_object_sync.hpp"
#include "engines/postgres/restore/plan_options.hpp"
#include "engines/postgres/restore/renames.hpp"
#include "engines/postgres/restore/subscribers.hpp"
#include "engines/postgres/sandbox/stand_ins.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/undumped.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

Result<void> check_nothing_is_lost(Link& link, const Capture& present, const SchemaPlan& plan,
                                   const std::set<std::string>& kept) {
  if (!plan.unsubscribed.empty()) {
    return fail(
        ErrorCode::kConflict,
        some_of(plan.unsubscribed) + " would have to be made anew, which would end its replication",
        "it, or something that it is built on, is not as in the checkpoint",
        "change that back by hand, or drop the subscription, then roll back again");
  }
  std::set<std::string> dropped = plan.rebuilt_tables;
  for (const Entry* entry : plan.undo) {
    if (entry->type == "TABLE") dropped.insert(name_of(*entry));
  }
  for (const LiveTable& table : present.live) {
    if (!kept.contains(table.stored.name) || !dropped.contains(table.stored.name)) continue;
    const bool can_look = table.readable && !table.hides_rows;
    if (can_look && TRY(link.query("SELECT FROM ONLY " + table.sql_name + " LIMIT 1")).empty())
      continue;
    return fail(ErrorCode::kConflict,
                "the excluded table " + quote(table.stored.name) + " would have to be dropped",
                "it, or something that it is built on, is not as in the checkpoint",
                "change that back by hand, or empty the table, then roll back again");
  }
  return {};
}

Result<void> reread_definitions(const Stage& stage, Capture& reached) {
  std::string catalogs = TRY(catalog_version(stage.link));
  if (catalogs == reached.point.catalogs) return {};
  reached.entries = TRY(read_definitions(stage.link, stage.job.context));
  reached.point.catalogs = std::move(catalogs);
  return {};
}

void note_consequences(const SchemaPlan& plan, const Replication& replication, Staged& staged) {
  if (!plan.rebuilt_tables.empty()) {
    staged.warn("a rebuild, with all rows written anew, is needed for " +
                some_of(plan.rebuilt_tables));
  }
  if (!plan.remade_types.empty()) {
    staged.warn("the type " + some_of(plan.remade_types) +
                " has to be made anew, which breaks the prepared statements that use it until the "
                "application reconnects");
  }
  std::set<std::string> returning;
  for (const Entry* entry : plan.before_rows) {
    if (entry->type == "TABLE" && !plan.rebuilt_tables.contains(name_of(*entry)))
      returning.insert(name_of(*entry));
  }
  if (replication.has_subscriptions && !returning.empty()) {
    staged.warn("no subscription feeds " + some_of(returning) +
                "; if one did, empty the table and run ALTER SUBSCRIPTION … REFRESH PUBLICATION");
  }
}

Result<Staged> run_pass(const Stage& stage, Staged staged, WriteLedger& ledger,
                        RebuildScope rebuild_scope) {
  Link& link = stage.link;
  const Capture present = staged.reached;
  const Replication replication = TRY(Replication::read(link));
  PlanOptions options = TRY(plan_options(link, present, stage.target, replication, rebuild_scope));
  options.rebuilt_tables.insert(stage.lessons.unalterable.begin(), stage.lessons.unalterable.end());
  const Entries entries = stage.wanted.without_spared(present.entries);
  const SchemaPlan plan = plan_schema(entries, stage.wanted.entries, options);
  TRY(check_nothing_is_lost(link, present, plan, options.kept_tables));
  TRY(stage.locks.require(plan.locked));
  note_consequences(plan, replication, staged);
  staged.altered_tables.insert(plan.altered_tables.begin(), plan.altered_tables.end());
  staged.rebuilt_tables.insert(plan.rebuilt_tables.begin(), plan.rebuilt_tables.end());
  if (!plan.altered_tables.empty()) stage.lessons.has_altered = true;

  const bool has_all_rows = options.kept_tables.empty() && present.point.reach == Reach() &&
                            std::ranges::all_of(present.live, &LiveTable::writable);
  Builder builder(stage, options, has_all_rows);
  if (stage.merging != nullptr) TRY(hold_sequences(stage, plan, present, staged));
  TRY(withdraw_rows(stage, builder, present, plan, replication));
  TRY(builder.undo(plan.undo));
  TRY(builder.change_owners(plan.new_owners));
  TRY(builder.create(plan.before_rows));
  const bool truncated =
      TRY(restart_copies(stage, builder, present, replication, options.kept_tables, staged));
  Contents contents(stage, builder, ledger, present, !plan.empty() || truncated, staged);
  TRY(contents.restore_rows(plan.indexes, replication.subscribed));
  TRY(builder.create(plan.after_rows));
  TRY(contents.settle());
  staged.reached.large_objects =
      TRY(sync_large_objects(link, staged.reached, stage.target, stage.budget, stage.job));
  TRY(contents.restore_views());
  TRY(contents.settle());
  TRY(contents.check_all_tables_exist());
  TRY(restore_counters(stage, present, contents.tables_left(), staged));
  TRY(builder.create(plan.last));
  for (const std::string& line : builder.warnings()) staged.warn(line);
  staged.weakened_constraints = staged.weakened_constraints || !builder.warnings().empty();

  TRY(reread_definitions(stage, staged.reached));
  if (stage.fills_clone) {
    TRY(add_stand_ins(link.address(), stage.wanted.entries, staged.reached.entries,
                      [&](const Entry& entry) { return builder.excuses(entry); }));
  }
  Entries reached = stage.wanted.without_spared(staged.reached.entries);
  if (stage.merging != nullptr) take_wanted_layout(reached, stage.wanted.entries);
  staged.misses = diff_entries(stage.wanted.entries, reached);
  return staged;
}

// Dropping an object can take along, or leave behind, what no dependency shows: a constant that
// named it, a flag on its table. Then a second pass starts from what the first has reached.
Result<Staged> with_second_pass(const Stage& stage, Staged first, WriteLedger& ledger,
                                RebuildScope rebuild_scope) {
  if (first.misses.empty() || stage.budget.was_spent()) return first;
  TRY(stage.link.run("SAVEPOINT first_pass"));
  auto second = run_pass(stage, first, ledger, std::min(rebuild_scope, RebuildScope::kChanged));
  if (!second && second.error().code == ErrorCode::kBusy) return second;
  if (!second || second->misses.size() >= first.misses.size()) {
    TRY(stage.link.run("ROLLBACK TO first_pass"));
    return first;
  }
  return second;
}

bool is_invalid_index(const ObjectChange& miss) {
  return equals_ignoring_case(miss.type, kInvalidIndex);
}

// What the server only spells otherwise would come out the same again. But an alteration or a
// rename may have been passed on to a child or a view.
bool calls_for_rebuild(const ObjectChange& miss, bool has_altered) {
  const bool is_about_database = miss.name == "DATABASE" || miss.type.starts_with("database");
  if (is_about_database || is_invalid_index(miss)) return false;
  return miss.kind != ChangeKind::kModified || (has_altered && miss.type != "extension");
}

// A GRANT or REVOKE on another role's object does nothing, and does not fail.
Result<void> check_no_miss_is_anothers(const Stage& stage, const Staged& staged) {
  if (staged.misses.empty()) return {};
  const PlanOptions login = TRY(read_roles(stage.link));
  for (const Entries* entries : {&stage.wanted.entries, &staged.reached.entries}) {
    for (const Entry& entry : *entries) {
      if (entry.type != "ACL" || !login.is_anothers(entry) || concerns_database(entry)) continue;
      const auto miss = std::ranges::find(staged.misses, name_of(entry), &ObjectChange::name);
      if (miss == staged.misses.end()) continue;
      stage.lessons.is_hopeless = true;
      return fail(ErrorCode::kPermissionDenied,
                  "cannot restore the " + miss->type + " " + quote(miss->name), {},
                  Advice(how_to_join(stage.link, entry.owner)) + restore_the_rest());
    }
  }
  return {};
}

}  // namespace

void Staged::warn(std::string line) {
  if (std::ranges::count(warnings, line) == 0) warnings.push_back(std::move(line));
}

bool Stage::is_target_elsewhere(const Capture& present) const {
  if (merging != nullptr) return merging->is_from_elsewhere;
  return CapturePoint::decode(target.note).database() != present.point.database();
}

bool is_refusal(const Error& error) {
  return error.code == ErrorCode::kEngine || error.code == ErrorCode::kPermissionDenied;
}

std::string how_to_join(const Link& link, const std::string& role) {
  return fmt::format("log in as its owner, or have an administrator run: GRANT {} TO {}",
                     kDialect.quote(role), kDialect.quote(link.user()));
}

Result<Staged> stage_restore(const Stage& stage, const Capture& present,
                             RebuildScope rebuild_scope) {
  TRY(stage.link.run("SET CONSTRAINTS ALL IMMEDIATE"));  // Pending checks would block ALTER TABLE.
  WriteLedger ledger = TRY(WriteLedger::open(stage.link));
  Staged staged{present};
  TRY(check_rows_may_stay(stage, present, staged));
  if (rebuild_scope == RebuildScope::kLeast && TRY(take_back_renames(stage, present))) {
    stage.lessons.has_altered = true;
    TRY(reread_definitions(stage, staged.reached));
    TRY(relist_tables(stage, staged.reached, {}));
  }
  staged = TRY(run_pass(stage, std::move(staged), ledger, rebuild_scope));
  staged = TRY(with_second_pass(stage, std::move(staged), ledger, rebuild_scope));
  TRY(check_no_miss_is_anothers(stage, staged));

  const bool may_rebuild = rebuild_scope != RebuildScope::kEverything &&
                           !staged.weakened_constraints && !stage.budget.may_commit();
  const bool has_altered = rebuild_scope == RebuildScope::kLeast && stage.lessons.has_altered;
  for (const ObjectChange& miss : staged.misses) {
    const std::string what = miss.type + " " + quote(miss.name);
    const bool was_altered = staged.altered_tables.contains(miss.name);
    if (may_rebuild && was_altered) stage.lessons.unalterable.insert(miss.name);
    if (may_rebuild && calls_for_rebuild(miss, has_altered)) return inexact("the " + what);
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
  Capture unspared = present;
  unspared.entries = stage.wanted.without_spared(present.entries);
  return std::ranges::none_of(present.tables, differs) &&
         TRY(foresee_plan(stage.link, unspared, stage.target, stage.wanted, RebuildScope::kChanged))
             .undo.empty();
}

}  // namespace agents::engines::postgres
