#include "engines/postgres/restore/contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/row_sync.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

using rows::Table;

constexpr std::size_t kTablesPerInstalment = 128;
constexpr int kMaxRepairs = 3;

// A database that was made anew may have another encoding, and a child table may not have got its
// columns' order. The rows are then read as the target's.
bool is_laid_out_as(const Table& table, const Table& target) {
  const auto layout = [](const rows::Column& column) {
    return std::tie(column.name, column.charset);
  };
  return std::ranges::equal(table.columns, target.columns, {}, layout, layout);
}

}  // namespace

Failure inexact(const std::string& what) {
  return fail(ErrorCode::kEngine, what + " would not be as in the checkpoint");
}

const Table* differing_target(const Table& table, const rows::Snapshot& target) {
  const Table* wanted = target.table(table.name);
  const bool compared = wanted != nullptr && !wanted->excluded && !table.excluded;
  return compared && wanted->sum() != table.sum() ? wanted : nullptr;
}

Result<void> check_rows_may_stay(const Stage& stage, const Capture& present, Staged& staged) {
  const bool may_stay = stage.job.scope.skip_unrestorable ||
                        (!stage.is_target_elsewhere(present) &&
                         std::ranges::any_of(present.live, &LiveTable::writable));
  for (std::size_t i = 0; i < present.live.size(); ++i) {
    const LiveTable& table = present.live[i];
    const Table* wanted = stage.target.table(table.stored.name);
    if (!table.readable && wanted != nullptr && !wanted->excluded) {
      staged.warn("the login could not read " + quote(wanted->name) +
                  ", so its rows are not restored; repeat the rollback once it may");
    }
    if (may_stay || table.writable || differing_target(present.tables[i], stage.target) == nullptr)
      continue;
    return Failure(blame_rows(
        stage, {&table},
        {ErrorCode::kPermissionDenied, "the login may not write " + quote(table.stored.name)}));
  }
  return {};
}

// The tables are locked, so the rows of those that have kept their shape are known.
Result<void> relist_tables(const Stage& stage, Capture& capture,
                           const std::function<void(LiveTable&)>& adjust) {
  std::map<std::string, const Table*> before;
  for (const Table& table : capture.tables) before[oid_of(table)] = &table;
  Capture now{.live =
                  TRY(list_tables(stage.link, stage.job.scope, TRY(catalog_version(stage.link))))};
  for (LiveTable& table : now.live) {
    const Table* known = before[table.oid];
    if (known != nullptr && known->excluded) table.stored.excluded = true;
    if (adjust) adjust(table);
    if (known == nullptr || known->note != table.stored.note || table.stored.excluded) {
      now.tables.push_back(TRY(stage.known.read(stage.link, table, stage.job)));
    } else {
      now.tables.emplace_back(table.stored).pieces = known->pieces;
    }
  }
  capture.live = std::move(now.live);
  capture.tables = std::move(now.tables);
  return {};
}

Result<void> Contents::reread_tables() {
  return relist_tables(stage_, reached(), [&](LiveTable& table) {
    const Table* wanted = stage_.target.table(table.stored.name);
    if (wanted == nullptr || table.stored.excluded || !table.owned ||
        is_laid_out_as(table.stored, *wanted))
      return;
    staged_.warn("the columns of " + quote(wanted->name) + " have another order or encoding");
    table.stored.columns = wanted->columns;
    table.stored.key = wanted->key;
    table.stored.note += " as before";
  });
}

Result<std::vector<RowSync>> Contents::find_differing() {
  std::vector<RowSync> syncs;
  for (std::size_t i = 0; i < reached().live.size(); ++i) {
    const LiveTable& live = reached().live[i];
    const Table& table = reached().tables[i];
    const Table* wanted = differing_target(table, stage_.target);
    // Once the locks are given up, what others write is in no checkpoint.
    const bool unguarded = stage_.budget.may_commit() && present_.table(table.name) != nullptr;
    if (wanted == nullptr || live.is_view || unguarded) continue;
    if (live.writable && is_laid_out_as(table, *wanted) &&
        !stage_.lessons.unrestorable.contains(table.name)) {
      syncs.push_back({&live, &table, wanted});
    } else {
      leave(live);
    }
  }
  return syncs;
}

void Contents::leave(const LiveTable& table) {
  left_.insert(table.oid);
  staged_.warn("the rows of " + quote(table.stored.name) +
               " differ, but the login cannot restore them");
}

std::set<std::string> Contents::restorable_tables() {
  std::set<std::string> oids;
  for (const LiveTable& table : reached().live) {
    const Table* wanted = stage_.target.table(table.stored.name);
    const bool is_covered = wanted != nullptr && !wanted->excluded && !table.stored.excluded;
    if (is_covered && table.writable && !left_.contains(table.oid)) oids.insert(table.oid);
  }
  return oids;
}

// Tables that were there before must be written together, for their foreign keys' sake.
Result<void> Contents::write(std::span<const RowSync> tables) {
  if (tables.empty()) return {};
  TRY(note_side_effects(Cause::kDefinitions));
  const std::set<std::string> restored = restorable_tables();
  for (const RowSync& table : tables) unread_.insert(table.live->oid);
  while (!tables.empty()) {
    const std::size_t count =
        std::min(tables.size(), stage_.budget.may_commit() ? kTablesPerInstalment : SIZE_MAX);
    TRY(sync_rows(stage_, builder_, tables.first(count), restored, present_.point.horizon));
    TRY(stage_.budget.step(count));
    tables = tables.subspan(count);
  }
  return note_side_effects(Cause::kRows);
}

Result<void> Contents::restore_rows(Steps indexes, const std::set<std::string>& subscribed) {
  const auto is_ready = [&](const Table& table) {
    const Table* wanted = stage_.target.table(table.name);
    return wanted == nullptr || is_laid_out_as(table, *wanted);
  };
  if (ran_ddl_ || !std::ranges::all_of(present_.tables, is_ready)) TRY(reread_tables());
  std::vector<RowSync> syncs = TRY(find_differing());
  std::set<std::string> fed;
  for (const RowSync& sync : syncs) {
    if (subscribed.contains(sync.target->name)) fed.insert(sync.target->name);
  }
  if (!fed.empty()) {
    staged_.warn("a subscription feeds " + some_of(fed) +
                 ", and what it has delivered since the checkpoint is not sent again");
  }
  // A unique index may have to wait for the rows, and then no value can name it.
  std::vector<const Entry*> late(indexes.begin(), indexes.end());
  if (std::ranges::any_of(syncs, [](const RowSync& sync) { return sync.live->names_objects; })) {
    late = TRY(builder_.create_what_fits(late));
    const auto needy = std::ranges::stable_partition(
        syncs, [](const RowSync& sync) { return !sync.live->names_objects; });
    if (!late.empty() && !needy.empty() && needy.size() < syncs.size()) {
      TRY(write(std::span(syncs).first(syncs.size() - needy.size())));
      late = TRY(builder_.create_what_fits(late));
      syncs.erase(syncs.begin(), needy.begin());
    }
  }
  TRY(write(syncs));
  TRY(settle());
  return builder_.create(late);
}

// Between instalments the server's counts start over.
Result<void> Contents::note_side_effects(Cause cause) {
  if (stage_.budget.may_commit()) return {};
  const std::set<std::string> restorable = restorable_tables();
  for (const WriteLedger::Written& table : TRY(ledger_.take())) {
    unread_.insert(table.oid);
    if (table.is_new || restorable.contains(table.oid)) continue;
    if (table.lost_rows && cause == Cause::kRows) {
      stage_.lessons.orphaned = table.name;
      return fail(ErrorCode::kConflict,
                  "it would change or delete rows of " + quote(table.name) +
                      ", which it could not bring back",
                  "they refer to rows that are not in the checkpoint, or a trigger acts on them",
                  "delete those rows first, or exclude the table that they refer to");
    }
    staged_.warn("a trigger that the login cannot suspend writes to " + quote(table.name));
  }
  return {};
}

Result<void> Contents::settle() {
  TRY(note_side_effects(Cause::kDefinitions));
  for (int repairs = 0;; ++repairs) {
    if (unread_.empty()) return {};
    if (ran_ddl_) TRY(reread_tables());
    for (std::size_t i = 0; i < reached().live.size(); ++i) {
      const LiveTable& live = reached().live[i];
      Table& table = reached().tables[i];
      if (unread_.contains(live.oid))
        table = TRY(read_table(stage_.link, live, &table, present_.point.horizon, stage_.job));
    }
    unread_.clear();
    std::vector<RowSync> syncs = TRY(find_differing());
    // The first format may have names of objects without their schemas.
    std::erase_if(syncs, [&](const RowSync& sync) {
      return sync.live->names_objects && has_first_format(stage_.target) &&
             sync.present->sum().rows == sync.target->sum().rows;
    });
    if (syncs.empty()) return {};
    if (repairs == kMaxRepairs || stage_.budget.may_commit()) {
      return Failure(blame_rows(stage_, {syncs[0].live},
                                inexact("the rows of " + quote(syncs[0].target->name)).value()));
    }
    TRY(write(syncs));
  }
}

// An extension's table has no entry of its own, so nothing may have created it.
Result<void> Contents::check_all_tables_exist() {
  for (const Table& table : stage_.target.tables) {
    if (LargeObjects::is_part(table)) continue;
    const Table* now = reached().table(table.name);
    if (now == nullptr &&
        (stage_.job.scope.skip_unrestorable || !stage_.link.address().clone_of.empty())) {
      staged_.warn("the table " + quote(table.name) + " is not back");
      continue;
    }
    if (now == nullptr) return inexact("the table " + quote(table.name));
    if (now->excluded && present_.table(table.name) == nullptr) {
      staged_.warn("the excluded table " + quote(table.name) + " is back, without its rows");
    }
  }
  return {};
}

// In the dump's order, since one may read another.
Result<void> Contents::restore_views() {
  bool has_views = false;
  for (const Entry& entry : stage_.wanted.entries) {
    if (entry.type != "MATERIALIZED VIEW") continue;
    if (!std::exchange(has_views, true) && ran_ddl_) TRY(reread_tables());
    const Table* view = reached().table(name_of(entry));
    if (view == nullptr && !stage_.link.address().clone_of.empty()) continue;
    if (view == nullptr) return inexact("the view " + quote(name_of(entry)));
    TRY(restore_view(static_cast<std::size_t>(view - reached().tables.data())));
  }
  return {};
}

Result<void> Contents::restore_view(std::size_t index) {
  Link& link = stage_.link;
  LiveTable& view = reached().live[index];
  Table& rows = reached().tables[index];
  const bool populate = is_populated(stage_.target, rows.name);
  if (view.populated == populate && differing_target(rows, stage_.target) == nullptr) return {};
  if (!view.owned) {
    leave(view);
    return {};
  }
  stage_.locks.expect({view.oid});
  Result<void> refreshed;
  TRY(as_the_user(link, [&]() -> Result<void> {
    refreshed = link.attempt(fmt::format("REFRESH MATERIALIZED VIEW {} WITH {} DATA", view.sql_name,
                                         populate ? "" : "NO"));
    return refreshed || refreshed.error().code == ErrorCode::kEngine ? Result<void>() : refreshed;
  }));
  if (!refreshed) {
    staged_.warn("cannot refresh " + quote(rows.name) + ": " + refreshed.error().message);
    return {};
  }
  view.populated = populate;
  rows = TRY(read_table(link, view, nullptr, 0, stage_.job));
  if (differing_target(rows, stage_.target) != nullptr) {
    staged_.warn("the materialized view " + quote(rows.name) + " was stale, and is fresh now");
  }
  return stage_.budget.step();
}

}  // namespace agents::engines::postgres
