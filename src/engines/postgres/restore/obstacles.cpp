#include "engines/postgres/restore/obstacles.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/event_triggers.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kFirstWithGrantsOnSettings = 15;

// The tables $1 get the events $2 and as many deletes as $3. $4 is the mode of the triggers that
// fire, and then come the Concessions.
//
// For each deleted parent the server looks for children, so without an index that would take the
// product of the two tables' sizes.
constexpr const char* kObstacles = R"sql(
  WITH RECURSIVE written (id, events, deletes) AS (SELECT * FROM unnest($1::oid[], $2::int[], $3::int8[])),
  family (id, member) AS (
    SELECT id, id FROM written
    UNION SELECT inhparent, member FROM pg_inherits JOIN family ON inhrelid = id),
  switches (relation, kind, name, mode, events) AS (
    SELECT tgrelid, 'TRIGGER', tgname, tgenabled, tgtype::int FROM pg_trigger
    WHERE NOT tgisinternal OR (tgparentid <> 0 AND tgconstraint = 0)
    UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled,
      CASE ev_type WHEN '2' THEN 16 WHEN '3' THEN 4 WHEN '4' THEN 8 END FROM pg_rewrite),
  obstacles (place, holder, suspend, add, resume, locked) AS (
    SELECT 0, id, format('ALTER TABLE ONLY %s DISABLE %s %I', id::regclass, kind, name), NULL,
           format('ALTER TABLE ONLY %s ENABLE %s %s %I', id::regclass,
                  CASE mode WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, name),
           CASE kind WHEN 'RULE' THEN id::text END
    FROM switches s JOIN (
      SELECT id, events FROM written UNION SELECT f.id, events FROM family f JOIN written w ON w.id = member
    ) w ON id = relation WHERE mode IN ('A', $4) AND s.events & w.events <> 0 GROUP BY id, kind, name, mode
    UNION ALL
    SELECT 1, id, format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', id::regclass), NULL,
           format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', id::regclass), id::text
    FROM written WHERE row_security_active(id)
    UNION ALL
    SELECT 1, id, format('ALTER TABLE %s REPLICA IDENTITY FULL', id::regclass), NULL,
           format('ALTER TABLE %s REPLICA IDENTITY %s', id::regclass,
                  CASE relreplident WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END), id::text
    FROM written JOIN pg_class c ON c.oid = id
    WHERE relreplident IN ('d', 'n') AND events & 24 <> 0 AND pg_get_replica_identity_index(id) IS NULL
      AND id IN (SELECT member FROM family JOIN pg_class r ON r.oid = family.id
                 JOIN pg_namespace n ON n.oid = r.relnamespace
                 JOIN pg_publication_tables ON (schemaname, tablename) = (nspname, r.relname))
    UNION ALL
    SELECT DISTINCT 1, child, format('CREATE INDEX agents_%s_%s ON %s (%s)', k.oid, child, child::regclass, columns),
           NULL, format('DROP INDEX %s.agents_%s_%s', c.relnamespace::regnamespace, k.oid, child), child::text
    FROM written w JOIN family f ON member = w.id
    JOIN pg_constraint k ON confrelid = f.id AND conparentid = 0, LATERAL (
      SELECT conrelid UNION SELECT relid FROM pg_partition_tree(conrelid)) children (child)
    JOIN pg_class c ON c.oid = child, LATERAL (
      SELECT string_agg(quote_ident(attname), ', '), array_agg(attname) FROM pg_attribute
      WHERE attrelid = conrelid AND attnum = ANY (conkey)) keys (columns, names)
    WHERE $4 = 'O' AND NOT $6 AND CASE WHEN deletes > 20 THEN deletes * pg_relation_size(child) > 1e9 END
      AND NOT EXISTS (SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
                      WHERE indrelid = child AND indpred IS NULL AND indisvalid AND attname = ANY (names))
    UNION ALL
    SELECT 2 + coninhcount, conrelid, format('ALTER %s DROP CONSTRAINT %I', holder, conname),
           format('ALTER %s ADD CONSTRAINT %I %s', holder, conname, pg_get_constraintdef(k.oid)),
           format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname,
                  regexp_replace(holder, '^TABLE', ''), obj_description(k.oid, 'pg_constraint')),
           concat_ws(' ', conrelid, confrelid)
    FROM pg_constraint k, LATERAL (
      SELECT CASE contypid WHEN 0 THEN 'TABLE ' || conrelid::regclass
             ELSE 'DOMAIN ' || contypid::regtype END) holders (holder)
    WHERE conparentid = 0 AND (conislocal OR contypid <> 0) AND CASE contype
      WHEN 'f' THEN $6 AND conrelid IN (SELECT id FROM family)
        OR confrelid IN (SELECT id FROM family) AND ($6 OR $7 AND confdeltype <> 'a' AND (convalidated OR NOT $8))
      ELSE $5 AND (conrelid IN (SELECT id FROM family) AND (contype = 'c' OR NOT convalidated)
        OR NOT convalidated AND EXISTS (
          SELECT FROM pg_type t WHERE t.oid = contypid AND pg_has_role(typowner, 'USAGE'))) END)
  SELECT place = 0, coalesce(pg_has_role(relowner, 'USAGE'), true), suspend, add, resume, locked
  FROM obstacles LEFT JOIN pg_class c ON c.oid = holder ORDER BY place, suspend)sql";

struct Obstacle {
  bool fires = false;  // A trigger or a rule.
  bool is_ours = false;
  std::string suspend;
  std::string add_constraint;
  std::string resume;
  std::string locked;  // The ids of the tables that readers must leave, with spaces between.
};

Result<std::vector<Obstacle>> find_obstacles(Link& link, const Suspension& suspension,
                                             bool as_replica) {
  std::array<std::vector<std::string>, 3> lists;
  for (const auto& [oid, writes] : suspension.tables) {
    lists[0].push_back(oid);
    lists[1].push_back(std::to_string(writes.events));
    lists[2].push_back(std::to_string(writes.deletes));
  }
  const auto [checks, foreign_keys, cascades] = suspension.concessions;
  const auto truth = [](bool value) { return value ? "t" : "f"; };
  std::vector<Obstacle> obstacles;
  for (const Record& row :
       TRY(link.query(kObstacles, {oid_array(lists[0]), oid_array(lists[1]), oid_array(lists[2]),
                                   as_replica ? "R" : "O", truth(checks), truth(foreign_keys),
                                   truth(cascades), truth(suspension.must_revalidate)}))) {
    obstacles.push_back({row[0] == "t", row[1] == "t", row[2], row[3], row[4], row[5]});
  }
  return obstacles;
}

// Acting as a replica also turns off the checks of foreign keys, so it is the second choice.
Result<bool> should_act_as_replica(Link& link, const std::vector<Obstacle>& obstacles) {
  if (std::ranges::none_of(obstacles, &Obstacle::fires)) return false;
  const bool can_disable = std::ranges::all_of(
      obstacles, [](const Obstacle& each) { return each.is_ours || !each.fires; });
  if (can_disable && !TRY(fires_event_trigger(link, "ALTER TABLE"))) return false;
  return may_act_as_replica(link);
}

}  // namespace

Result<void> with_obstacles_suspended(const Stage& stage, Builder& builder,
                                      const Suspension& suspension,
                                      const std::function<Result<void>()>& work) {
  Link& link = stage.link;
  std::vector<Obstacle> obstacles = TRY(find_obstacles(link, suspension, false));
  const bool as_replica = suspension.keys_will_hold && TRY(should_act_as_replica(link, obstacles));
  if (as_replica) {
    TRY(link.run("SET LOCAL session_replication_role = replica"));
    obstacles = TRY(find_obstacles(link, suspension, true));
  }
  std::erase_if(obstacles, [](const Obstacle& each) { return !each.is_ours; });

  WriteLocks::Relations locked;
  for (const Obstacle& obstacle : obstacles) {
    for (const std::string_view oid : split(obstacle.locked, ' ')) locked.emplace(oid);
  }
  locked.erase("");
  TRY(stage.locks.require(locked));
  for (const Obstacle& obstacle : obstacles) TRY(link.run(obstacle.suspend));
  TRY(work());
  for (const Obstacle& obstacle : std::views::reverse(obstacles)) {
    if (!obstacle.add_constraint.empty()) TRY(builder.add_constraint(obstacle.add_constraint));
    TRY(link.run(obstacle.resume));
    if (!stage.budget.may_commit()) TRY(stage.budget.step());
  }
  return as_replica ? link.run("SET LOCAL session_replication_role TO DEFAULT") : Result<void>();
}

// No catalog tells: managed servers allow it through an extension.
Result<bool> may_act_as_replica(Link& link) {
  const auto tried = link.attempt(
      "SET LOCAL session_replication_role = replica; SET LOCAL session_replication_role TO "
      "DEFAULT");
  if (tried || tried.error().code == ErrorCode::kPermissionDenied) return tried.has_value();
  return Failure(tried.error());
}

std::string grant_to_act_as_replica(const Link& link) {
  if (link.major_version() < kFirstWithGrantsOnSettings) return "log in as the tables' owner";
  return "GRANT SET ON PARAMETER session_replication_role TO " + kDialect.quote(link.user());
}

}  // namespace agents::engines::postgres
