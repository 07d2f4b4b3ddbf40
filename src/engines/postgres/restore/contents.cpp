#include "engines/postgres/restore/contents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/row_sync.hpp"
#include "engines/postgres/schema/definitions.hpp"

namespace agents::engines::postgres {
namespace {

using rows::Table;

constexpr std::size_t kTablesPerInstalment = 128;

// A database that was made anew may have another encoding, and a child table may not have got its
// columns' order. The rows are then read as the target's.
bool is_laid_out_as(const Table& table, const Table& target) {
  const auto layout = [](const rows::Column& column) {
    return std::tie(column.name, column.charset);
  };
  return std::ranges::equal(table.columns, target.columns, {}, layout, layout);
}

// Tables that were there before must be written together, for their foreign keys' sake.
Result<void> sync_in_instalments(const Stage& stage, std::span<const RowSync> tables,
                                 Builder& builder) {
  while (!tables.empty()) {
    const std::size_t count =
        std::min(tables.size(), stage.budget.may_commit() ? kTablesPerInstalment : SIZE_MAX);
    TRY(sync_rows(stage.link, tables.first(count), {}, builder, stage.job));
    TRY(stage.budget.step(count));
    tables = tables.subspan(count);
  }
  return {};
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

// Lists the tables anew. Those that have kept their shape are locked, so their rows are known.
Result<void> Contents::reread_tables() {
  Link& link = stage_.link;
  Capture now{.live = TRY(list_tables(link, stage_.job.scope, TRY(catalog_version(link))))};
  for (LiveTable& table : now.live) {
    const Table* wanted = stage_.target.table(table.stored.name);
    if (wanted != nullptr && !table.stored.excluded && !is_laid_out_as(table.stored, *wanted)) {
      staged_.warn("the columns of " + quote(wanted->name) + " have another order or encoding");
      table.stored.columns = wanted->columns;
      table.stored.key = wanted->key;
      table.stored.note += " as before";
    }
    const Table* known = reached().table(table.stored.name);
    now.tables.push_back(known != nullptr && known->note == table.stored.note
                             ? *known
                             : TRY(read_table(link, table, nullptr, 0, stage_.job)));
  }
  reached().live = std::move(now.live);
  reached().tables = std::move(now.tables);
  return {};
}

Result<void> Contents::restore_rows(Builder& builder, Steps indexes) {
  const auto is_ready = [&](const Table& table) {
    const Table* wanted = stage_.target.table(table.name);
    return wanted == nullptr || is_laid_out_as(table, *wanted);
  };
  if (ran_ddl_ || !std::ranges::all_of(present_.tables, is_ready)) TRY(reread_tables());
  std::vector<RowSync> syncs;
  for (std::size_t i = 0; i < reached().live.size(); ++i) {
    const Table& table = reached().tables[i];
    const Table* wanted = differing_target(table, stage_.target);
    // Once the locks are given up, what others write is in no checkpoint.
    const bool unguarded = stage_.budget.may_commit() && present_.table(table.name) != nullptr;
    if (wanted == nullptr || reached().live[i].is_view || unguarded) continue;
    syncs.push_back({&reached().live[i], &table, wanted});
  }
  const auto late = std::ranges::stable_partition(
      syncs, [](const RowSync& sync) { return !sync.live->names_objects; });
  if (late.empty() || indexes.empty() || stage_.budget.may_commit()) {
    const auto early = std::span(syncs).first(syncs.size() - (indexes.empty() ? 0 : late.size()));
    TRY(sync_in_instalments(stage_, early, builder));
    TRY(builder.create(indexes));
    TRY(sync_in_instalments(stage_, std::span(syncs).subspan(early.size()), builder));
  } else {
    TRY(sync_rows(stage_.link, syncs, indexes, builder, stage_.job));
  }
  for (const RowSync& sync : syncs) {
    TRY(read_back(static_cast<std::size_t>(sync.live - reached().live.data()), !indexes.empty()));
  }
  return {};
}

Result<void> Contents::read_back(std::size_t index, bool has_new_indexes) {
  LiveTable& live = reached().live[index];
  Table& table = reached().tables[index];
  live.calls_functions = live.calls_functions || has_new_indexes;
  table = TRY(read_table(stage_.link, live, &table, present_.point.horizon, stage_.job));
  const Table* missed = differing_target(table, stage_.target);
  // The first format may have such names without their schemas.
  const bool is_respelled = missed != nullptr && live.names_objects &&
                            has_first_format(stage_.target) &&
                            missed->sum().rows == table.sum().rows;
  if (missed == nullptr || is_respelled) return {};
  return inexact("the rows of " + quote(table.name));
}

// An extension's table has no entry of its own, so nothing may have created it.
Result<void> Contents::check_all_tables_exist() {
  for (const Table& table : stage_.target.tables) {
    if (LargeObjects::is_part(table)) continue;
    const Table* now = reached().table(table.name);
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

// One that an excluded table uses goes on from where it stood, even if it was made anew. So does
// one that others have moved since the locks were given up.
Result<void> Contents::restore_sequences() {
  reached().sequences = TRY(read_sequences(stage_.link, reached().live));
  for (Sequence& sequence : reached().sequences) {
    const rows::Counter* stored = stage_.target.counter(sequence.name);
    const auto found =
        std::ranges::lower_bound(present_.sequences, sequence.name, {}, &Sequence::name);
    const bool existed = found != present_.sequences.end() && found->name == sequence.name;
    const bool is_same = existed && found->oid == sequence.oid;
    if (is_same && stage_.budget.may_commit() && found->value != sequence.value) continue;
    std::string wanted = stored == nullptr ? "" : stored->value;
    if (wanted.empty() || sequence.excluded) {
      if (!existed || is_same) continue;
      wanted = found->value;
    }
    if (sequence.value == wanted) continue;
    TRY(retitled(set_sequence(stage_.link, sequence, wanted),
                 "cannot set " + quote(sequence.name)));
    sequence.value = wanted;
    TRY(stage_.budget.step());
  }
  return {};
}

}  // namespace agents::engines::postgres
