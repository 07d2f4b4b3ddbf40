#include "engines/postgres/merge/locked_merge.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/merge/merge.hpp"
#include "engines/postgres/merge/versions.hpp"
#include "engines/postgres/merge/violations.hpp"
#include "engines/postgres/restore/contents.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::postgres {
namespace {

bool have_same_objects(const std::vector<rows::Object>& one,
                       const std::vector<rows::Object>& other) {
  return sql::diff_schemas({one.begin(), one.end()}, {other.begin(), other.end()}).empty();
}

}  // namespace

Result<void> LockedMerge::foresee_locks(const Capture& now, WriteLocks& locks) {
  WriteLocks::Relations written;
  for (const Patch& patch : merge_.patches) {
    const rows::Snapshot theirs = TRY(rows::load_snapshot(patch.theirs, kFormat, job_.store));
    std::optional<rows::Snapshot> base;
    if (patch.base) base = TRY(rows::load_snapshot(*patch.base, kFormat, job_.store));
    if (base && !have_same_objects(base->objects, theirs.objects)) return {};
    for (const LiveTable& table : now.live) {
      const std::string& name = table.stored.name;
      const bool may_differ = !base || !rows_agree(base->table(name), theirs.table(name));
      if (may_differ && merge_.takes_table({name, "public." + name})) written.insert(table.oid);
    }
  }
  locks.confine_to(written);
  return {};
}

Result<rows::Snapshot> LockedMerge::merge_into(const Capture& present) {
  merge_.start_over();
  goal_ = TRY(without_stale_views(link_.address(), present).save(job_.store));
  goal_ = TRY(merge_states(goal_, merge_, &link_, job_));
  const Manifest& theirs = merge_.patches.back().theirs;
  const std::string origin =
      CapturePoint::decode(TRY(rows::load_snapshot(theirs, kFormat, job_.store)).note).database();
  traits_ = {.ours = &present,
             .is_exact = goal_.state == theirs.state,
             .is_from_elsewhere = origin != present.point.database()};
  rows::Snapshot target = TRY(rows::load_snapshot(goal_, kFormat, job_.store));
  reveal_stale_views(target, present.point);
  return target;
}

// A table that is rebuilt, or whose sequence is set, must have no rows that the snapshot misses.
Result<bool> LockedMerge::check_locks(const rows::Snapshot& target, WriteLocks& locks) const {
  if (!locks.is_confined()) return true;
  const Capture& present = *traits_.ours;
  if (!TRY(has_definitions_of_ours(target))) {
    locks.unconfine();
    return false;
  }
  WriteLocks::Relations written;
  for (std::size_t i = 0; i < present.live.size(); ++i) {
    if (present.live[i].is_view || differing_target(present.tables[i], target) == nullptr) continue;
    written.insert(present.live[i].oid);
  }
  for (const Sequence& sequence : present.sequences) {
    const rows::Counter* counter = target.counter(sequence.name);
    if (counter == nullptr || counter->value.empty() || counter->value == sequence.value) continue;
    for (const LiveTable& table : present.live) {
      if (std::ranges::count(sequence.users, table.oid) > 0) written.insert(table.oid);
    }
  }
  if (locks.allows_writing(written)) return true;
  locks.confine_to(written);
  return false;
}

bool LockedMerge::is_in_the_way(const Error& error) const {
  return !traits_.is_exact && is_misfit(link_, error);
}

Result<bool> LockedMerge::block_on(const Error& error, const Lessons& lessons,
                                   const rows::Snapshot& target) {
  if (error.code == ErrorCode::kConflict && !lessons.orphaned.empty()) {
    merge_.block({.kind = Conflict::Kind::kConstraint,
                  .object = lessons.orphaned,
                  .reason = "a foreign key's action or a trigger would change its rows, which "
                            "cannot be brought back"});
    return true;
  }
  const bool is_violation = link_.refusal().state.starts_with("23");
  if (!is_misfit(link_, error) || (traits_.is_exact && !is_violation)) return false;
  Conflict first = conflict_behind(link_.refusal(), error, lessons.culprit, target);
  const std::string state = link_.refusal().state == "23001" ? "23503" : link_.refusal().state;
  TRY(link_.run("ROLLBACK TO captured"));
  bool is_listed = false;
  const auto list = [&](const Violation& violation) {
    is_listed = is_listed || violation.state == state;
    merge_.block(to_conflict(violation));
  };
  if (is_violation && TRY(has_definitions_of_ours(target))) {
    std::ignore = survey_violations(link_, *traits_.ours, target, list, job_);
    TRY(job_.context.check());
  }
  if (!is_listed) merge_.block(std::move(first));
  return true;
}

Result<bool> LockedMerge::has_definitions_of_ours(const rows::Snapshot& target) const {
  const Capture& present = *traits_.ours;
  const WantedEntries wanted = TRY(WantedEntries::of(target, present.entries, present.point));
  return diff_entries(wanted.without_spared(present.entries), wanted.entries).empty();
}

}  // namespace agents::engines::postgres
