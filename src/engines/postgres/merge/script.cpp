#include "engines/postgres/merge/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/merge/merge.hpp"
#include "engines/postgres/merge/script_rows.hpp"
#include "engines/postgres/merge/script_schema.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/values.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kFirstWithOwnPublicSchema = 15;

// The search path stays the user's, for the functions that checks and indexes call.
constexpr std::string_view kScriptOpening = R"sql(BEGIN;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL standard_conforming_strings = on;
SET LOCAL check_function_bodies = off;
SET LOCAL row_security = off;
SET LOCAL xmloption = content;
SET LOCAL array_nulls = on;
SET LOCAL extra_float_digits = 3;
)sql";

Result<void> check_no_rows_are_lost(const Versions& versions, const ScriptSchema& schema) {
  for (const rows::Table& table : versions.theirs.snapshot.tables) {
    const rows::Table* old = versions.ours.snapshot.table(table.name);
    if (old == nullptr || !(old->excluded || table.excluded) || !schema.creates(table.name) ||
        versions.theirs.entries.table(table.name) == nullptr) {
      continue;
    }
    return fail(ErrorCode::kUnsupported,
                "the script would have to drop the excluded table " + quote(table.name),
                "no checkpoint holds its rows",
                on_command_line("choose other tables with --table"));
  }
  return {};
}

// An extension's table may have come with rows.
Result<void> write_whole_table(const rows::Table& table, const EntryIndex& entries,
                               const ByteSink& sink, const Job& job) {
  const std::string name = sql_name_of(table.name, entries);
  if (entries.table(table.name) == nullptr) TRY(sink("DELETE FROM ONLY " + name + ";\n"));
  if (table.pieces.empty()) return {};
  TRY(sink(copy_statement(table, name) + ";\n"));
  TRY(write_copy_data(table, sink, job));
  return sink("\\.\n");
}

std::vector<const rows::Table*> tables_to_write(const Versions& versions,
                                                const ScriptSchema& schema) {
  const Version& to = versions.theirs;
  std::vector<const rows::Table*> tables;
  for (const rows::Table& table : to.snapshot.tables) {
    const rows::Table* old = versions.ours.snapshot.table(table.name);
    const bool is_view = to.entries.relation(table.name) != to.entries.table(table.name);
    const bool is_left_out = table.excluded || (old != nullptr && old->excluded);
    const bool differs = schema.creates(table.name) || schema.written().contains(table.name);
    if (differs && !is_view && !is_left_out && !LargeObjects::is_part(table))
      tables.push_back(&table);
  }
  return tables;
}

// Amounts of money are stored in the C locale's way, unlike those in definitions.
Result<void> write_tables(std::span<const rows::Table* const> tables, const Versions& versions,
                          const ScriptSchema& schema, ScriptTarget target, const ByteSink& sink,
                          const Job& job) {
  if (tables.empty()) return {};
  const EntryIndex& entries = versions.theirs.entries;
  TRY(sink("SET LOCAL lc_monetary = 'C';\n"));
  for (const rows::Table* table : tables) {
    if (target == ScriptTarget::kEmptyDatabase) {
      TRY(write_whole_table(*table, entries, sink, job));
      continue;
    }
    const bool is_refilled = schema.refills(table->name);
    if (is_refilled) TRY(sink("DELETE FROM ONLY " + sql_name_of(table->name, entries) + ";\n"));
    const bool is_empty = is_refilled || schema.creates(table->name);
    TRY(write_row_statements(is_empty ? nullptr : versions.ours.snapshot.table(table->name), *table,
                             entries, sink, job));
  }
  return sink("SET LOCAL lc_monetary TO DEFAULT;\n");
}

// In the dump's order, since one may read another.
std::string refreshes(const Versions& versions, const ScriptSchema& schema) {
  std::string script;
  for (const Item& view : versions.theirs.entries.items()) {
    if (view.entry.type != "MATERIALIZED VIEW") continue;
    const bool is_filled = is_populated(versions.theirs.snapshot, view.table);
    const bool was_filled =
        !schema.creates(view.table) && is_populated(versions.ours.snapshot, view.table);
    if (is_filled == was_filled && !(is_filled && schema.written().contains(view.table))) continue;
    script += fmt::format("REFRESH MATERIALIZED VIEW {} WITH {}DATA;\n",
                          sql_name_of(view.table, versions.theirs.entries), is_filled ? "" : "NO ");
  }
  return script.empty() ? script : "SET LOCAL row_security = on;\n" + script;
}

std::string setvals(const Versions& versions, const ScriptSchema& schema) {
  std::string script;
  for (const rows::Counter& counter : versions.theirs.snapshot.counters) {
    const rows::Counter* old = versions.ours.snapshot.counter(counter.name);
    const bool stays = old != nullptr && *old == counter && !schema.creates(counter.name);
    if (stays || counter.value.empty()) continue;
    const Position position = Position::of(counter.value);
    script += fmt::format("SELECT pg_catalog.setval({}, {}, {});\n",
                          string_constant(sql_name_of(counter.name, versions.theirs.entries)),
                          position.number, position.is_called);
  }
  return script;
}

// The second state, as far as it takes part.
Result<Manifest> goal_of_script(const Manifest& from, Merge& merge, const Job& job) {
  if (from.condition != Condition::kPresent ||
      merge.patches.front().theirs.condition != Condition::kPresent) {
    return fail(ErrorCode::kUnsupported,
                "a script cannot create or drop the database that it runs in",
                "one of the two states has no database", "choose two states that both have it");
  }
  Manifest goal = TRY(merge_states(from, merge, nullptr, job));
  if (!merge.conflicts.blocking) return goal;
  return fail(ErrorCode::kInvalidArgument, "no script can change these tables alone",
              merge.conflicts.listed.front().reason, on_command_line("leave out --table"));
}

Result<void> write_steps(const Versions& versions, ScriptTarget target, const ByteSink& sink,
                         const Job& job) {
  const ScriptSchema schema(versions.ours, versions.theirs, target);
  TRY(check_no_rows_are_lost(versions, schema));
  const std::string opening = TRY(schema.before_rows());
  const std::string indexes = TRY(schema.indexes());
  const std::string closing = TRY(schema.after_rows());
  std::vector<const rows::Table*> tables = tables_to_write(versions, schema);
  const auto late = std::ranges::stable_partition(
      tables, [&](const rows::Table* table) { return !schema.awaits_indexes(*table); });
  TRY(sink(std::string(kScriptOpening) + opening));
  TRY(write_tables({tables.begin(), late.begin()}, versions, schema, target, sink, job));
  TRY(sink(indexes));
  TRY(write_tables({late.begin(), late.end()}, versions, schema, target, sink, job));
  TRY(write_large_object_statements(versions.ours.snapshot, versions.theirs.snapshot, target, sink,
                                    job));
  return sink(closing + refreshes(versions, schema) + setvals(versions, schema) + "COMMIT;\n");
}

// What CREATE DATABASE makes, as far as it differs from the other version.
Version empty_database_for(const Version& full) {
  Entry schema{.type = "SCHEMA", .tag = "public", .drop = "DROP SCHEMA public;\n"};
  if (const Item* kept = full.entries.find(schema.identity())) schema = kept->entry;
  if (full.point.version >= kFirstWithOwnPublicSchema) schema.owner = "pg_database_owner";
  Entries entries;
  if (full.point.reach.covers(schema)) entries.push_back(std::move(schema));
  for (const Item& item : full.entries.items()) {
    if (item.entry.type == "DATABASE") entries.push_back(item.entry);
  }
  Version empty{.entries = EntryIndex(std::move(entries))};
  for (const rows::Table& table : full.snapshot.tables) {
    if (LargeObjects::is_part(table)) empty.snapshot.tables.emplace_back(table).pieces.clear();
  }
  return empty;
}

// After a failure psql would go on, and take the rows of a COPY for statements.
std::string heading_of(const Version& version) {
  std::string heading = "-- Run this with psql in an empty database. The original was made by:\n";
  for (const Item& item : version.entries.items()) {
    if (item.entry.type != "DATABASE") continue;
    heading += "--   " + printable(trim(with_database(item.entry.create, "NAME"))) + "\n";
  }
  return heading + "\\set ON_ERROR_STOP on\n";
}

Result<void> write_whole_database(const Manifest& state, const ByteSink& sink, const Job& job) {
  if (state.condition != Condition::kPresent) {
    return fail(ErrorCode::kNotFound, "the database did not exist then", {},
                "choose another checkpoint");
  }
  Versions versions;
  Version& to = versions.theirs;
  to.snapshot = TRY(rows::load_snapshot(state, kFormat, job.store));
  to.point = CapturePoint::decode(to.snapshot.note);
  to.entries = EntryIndex(TRY(to_entries(to.snapshot.objects)));
  versions.ours = empty_database_for(to);
  TRY(sink(heading_of(to)));
  return write_steps(versions, ScriptTarget::kEmptyDatabase, sink, job);
}

}  // namespace

Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job) {
  const Patch& patch = merge.patches.front();
  if (!patch.base) return write_whole_database(patch.theirs, sink, job);
  const Manifest from = *patch.base;
  const Manifest goal = TRY(goal_of_script(from, merge, job));
  // Loaded from either side, so that each has only what the other could capture.
  Versions versions = TRY(Versions::load({&from, &from, &goal}, job.store));
  versions.ours.entries =
      std::move(TRY(Versions::load({&from, &goal, &goal}, job.store)).base.entries);
  keep_within(versions.ours.point.reach, versions.theirs.snapshot);
  return write_steps(versions, ScriptTarget::kSameDatabase, sink, job);
}

}  // namespace agents::engines::postgres
