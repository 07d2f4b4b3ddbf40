#include "engines/postgres/merge/script.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/merge/merge.hpp"
#include "engines/postgres/merge/script_rows.hpp"
#include "engines/postgres/merge/script_schema.hpp"
#include "engines/postgres/sql/values.hpp"

namespace agents::engines::postgres {
namespace {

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

// Amounts of money are stored in the C locale's way, unlike those in definitions.
Result<void> write_tables(const Versions& versions, const ScriptSchema& schema,
                          const ByteSink& sink, const Job& job) {
  const Version& to = versions.theirs;
  bool has_begun = false;
  for (const rows::Table& table : to.snapshot.tables) {
    const rows::Table* old = versions.ours.snapshot.table(table.name);
    const bool is_view = to.entries.relation(table.name) != to.entries.table(table.name);
    const bool is_new = schema.creates(table.name);
    if (is_view || LargeObjects::is_part(table) || table.excluded ||
        (old != nullptr && old->excluded) || !(is_new || schema.written().contains(table.name))) {
      continue;
    }
    if (!std::exchange(has_begun, true)) TRY(sink("SET LOCAL lc_monetary = 'C';\n"));
    const bool is_refilled = schema.refills(table.name);
    if (is_refilled) TRY(sink("DELETE FROM ONLY " + sql_name_of(table.name, to.entries) + ";\n"));
    TRY(write_row_statements(is_new || is_refilled ? nullptr : old, table, to.entries, sink, job));
  }
  return has_begun ? sink("SET LOCAL lc_monetary TO DEFAULT;\n") : Result<void>();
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
  return script;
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

}  // namespace

Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job) {
  const Patch& patch = merge.patches.front();
  const Manifest from = patch.base.value_or(patch.theirs);
  const Manifest goal = TRY(goal_of_script(from, merge, job));
  // Loaded from either side, so that each has only what the other could capture.
  Versions versions = TRY(Versions::load({&from, &from, &goal}, job.store));
  versions.ours.entries =
      std::move(TRY(Versions::load({&from, &goal, &goal}, job.store)).base.entries);
  keep_within(versions.ours.point.reach, versions.theirs.snapshot);
  const ScriptSchema schema(versions.ours, versions.theirs);
  TRY(check_no_rows_are_lost(versions, schema));
  const std::string opening = TRY(schema.before_rows());
  const std::string closing = TRY(schema.after_rows());
  TRY(sink(std::string(kScriptOpening) + opening));
  TRY(write_tables(versions, schema, sink, job));
  TRY(write_large_object_statements(versions.ours.snapshot, versions.theirs.snapshot, sink, job));
  return sink(closing + refreshes(versions, schema) + setvals(versions, schema) + "COMMIT;\n");
}

}  // namespace agents::engines::postgres
