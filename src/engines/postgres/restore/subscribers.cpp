#include "engines/postgres/restore/subscribers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/restore/contents.hpp"
#include "engines/postgres/restore/obstacles.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kLacksIdentity = R"sql(
  SELECT FROM pg_class WHERE oid = $1 AND relreplident <> 'f' AND pg_get_replica_identity_index(oid) IS NULL)sql";

// The tables $1 and all that refer to them, where the tables $2 refer to $3. Each comes with all
// the parts of what it is a partition of.
constexpr const char* kReferringTables = R"sql(
  WITH RECURSIVE roots AS (
    SELECT c.oid AS id, nspname, relname, relkind, c.oid::regclass::text AS name,
           coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root, has_table_privilege(c.oid, 'TRUNCATE') AS allowed
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p') AND c.oid >= 16384),
  keys (child, parent) AS (
    SELECT conrelid, confrelid FROM pg_constraint WHERE contype = 'f'
    UNION SELECT c.id, p.id FROM unnest(string_to_array($2, E'\x01'), string_to_array($3, E'\x01')) pairs (child, parent)
    JOIN roots c ON c.name = child JOIN roots p ON p.name = parent),
  reached (root) AS (
    SELECT root FROM roots WHERE id = ANY ($1::oid[])
    UNION SELECT c.root FROM reached JOIN roots p USING (root) JOIN keys ON parent = p.id JOIN roots c ON c.id = child)
  SELECT id, nspname, relname, allowed, CASE WHEN id = root THEN concat(CASE relkind WHEN 'r' THEN 'ONLY ' END, name) END
  FROM roots JOIN reached USING (root))sql";

// What would act on a DELETE, or keep a column from being dropped.
bool goes_before_the_rows(const Entry* entry) {
  constexpr std::array<std::string_view, 8> kTypes = {
      "EVENT TRIGGER", "FK CONSTRAINT", "MATERIALIZED VIEW", "POLICY",
      "ROW SECURITY",  "RULE",          "TRIGGER",           "VIEW"};
  return std::ranges::count(kTypes, entry->type) > 0;
}

// A subscriber stops at a row that has a column which it lacks.
Result<void> delete_all(Link& link, const LiveTable& table, const rows::Table& wanted) {
  for (const rows::Column& column : table.stored.columns) {
    if (std::ranges::count(wanted.columns, column.name, &rows::Column::name) > 0) continue;
    std::ignore = link.attempt(
        fmt::format("ALTER TABLE {} DROP {}", table.sql_name, kDialect.quote(column.name)));
  }
  if (!TRY(link.query(kLacksIdentity, {table.oid})).empty()) {
    TRY(link.run("ALTER TABLE " + table.sql_name + " REPLICA IDENTITY FULL"));
  }
  return link.run("DELETE FROM ONLY " + table.sql_name);
}

// The children and the parents of the target's foreign keys, which a subscriber has too.
Record foreign_keys_in(const Entries& entries) {
  std::array<std::vector<std::string>, 2> ends;
  for (const Entry& entry : entries) {
    if (entry.type != "FK CONSTRAINT") continue;
    const std::vector<sql::Token> tokens = sql::tokenize(entry.create, kDialect);
    const std::size_t add = ddl::find(tokens, {"ADD", "CONSTRAINT"});
    const std::size_t parent = ddl::find(tokens, {"REFERENCES"}) + 1;
    ends[0].emplace_back(ddl::text_of(tokens, add - 3, add));
    ends[1].emplace_back(ddl::text_of(tokens, parent, parent + 3));
  }
  return {join(ends[0], "\x01"), join(ends[1], "\x01")};
}

}  // namespace

Result<void> withdraw_rows(const Stage& stage, Builder& builder, const Capture& present,
                           const SchemaPlan& plan, const Replication& before) {
  bool is_clear = false;
  for (const LiveTable& table : present.live) {
    const std::string& name = table.stored.name;
    const rows::Table* wanted = stage.target.table(name);
    if (wanted == nullptr || !plan.rebuilt_tables.contains(name) ||
        !before.published.contains(name))
      continue;
    if (!std::exchange(is_clear, true)) {
      std::vector<const Entry*> first;
      std::ranges::copy_if(plan.undo, std::back_inserter(first), goes_before_the_rows);
      TRY(builder.undo_what_can_go(first));
    }
    TRY(retitled(delete_all(stage.link, table, *wanted),
                 "cannot empty " + quote(name) + " for its subscribers"));
  }
  return {};
}

Result<bool> restart_copies(const Stage& stage, Builder& builder, const Capture& present,
                            const Replication& before, const std::set<std::string>& kept,
                            Staged& staged) {
  if (!before.has_subscribers || stage.is_target_elsewhere(present)) return false;
  Link& link = stage.link;
  const Replication now = TRY(Replication::read(link));
  std::vector<std::string> unknown;
  for (const LiveTable& table : TRY(list_tables(link, stage.job.scope, ""))) {
    const std::string& name = table.stored.name;
    const rows::Table* was = present.table(name);
    const rows::Table* wanted = stage.target.table(name);
    if (wanted == nullptr || wanted->excluded || kept.contains(name) ||
        !now.published.contains(name))
      continue;
    const bool was_made_anew = was != nullptr && now.published_wholesale.contains(name) &&
                               oid_of(*was) != oid_of(*wanted) &&
                               differing_target(*was, stage.target) != nullptr;
    if (!before.published.contains(name) || was_made_anew) unknown.push_back(table.oid);
  }
  if (unknown.empty()) return false;

  const Record keys = foreign_keys_in(stage.wanted.entries);
  Suspension suspension;
  WriteLocks::Relations oids;
  std::vector<std::string> roots;
  std::set<std::string> guarded;
  for (const Record& row :
       TRY(link.query(kReferringTables, {oid_array(unknown), keys[0], keys[1]}))) {
    const std::string name = display_name(row[1], row[2]);
    const bool is_covered = present.point.reach.covers(row[1]) &&
                            CapturePoint::decode(stage.target.note).reach.covers(row[1]);
    if (row[3] != "t" || kept.contains(name) || !is_covered) guarded.insert(name);
    suspension.tables[*oids.insert(row[0]).first].events = Writes::kTruncate;
    if (!row[4].empty()) roots.push_back(row[4]);
  }
  if (!guarded.empty()) {
    const std::string problem =
        "to send subscribers the rows of a table that was dropped or not published, " +
        some_of(guarded) + " would have to be emptied too";
    if (!stage.job.scope.skip_unrestorable) {
      return fail(ErrorCode::kConflict, problem, {},
                  restore_the_rest() + "then copy that table to the subscribers anew");
    }
    staged.warn(problem + ", so copy that table to them anew");
    return false;
  }
  TRY(stage.locks.require(oids));
  TRY(with_obstacles_suspended(stage, builder, suspension,
                               [&] { return link.run("TRUNCATE " + join(roots, ", ")); }));
  return true;
}

}  // namespace agents::engines::postgres
