#include "engines/postgres/checkpoint/omissions.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/large_objects.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {
namespace {

enum class Holds { kNothing, kData, kWritableData };

// `query` gives a name for each object, and the statement that would have it covered.
struct Probe {
  std::string_view problem;  // The names go into its braces.
  Holds holds;
  std::string_view query;
  std::string_view otherwise;  // The fix where there is no statement.
};

constexpr std::string_view kRelations = R"sql(
  WITH relations AS (
    SELECT c.*, n.nspname, c.oid::regclass AS name, {} AS readable, {} AS lockable,
      pg_has_role(relowner, 'USAGE') AS owned, EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e')
      ) AS in_extension
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND {}),
  schemas AS (SELECT n.*, {} AS chosen, {} AS open FROM pg_namespace n WHERE {}),
  large_objects AS ({}))sql";

constexpr std::array kProbes = {
    Probe{"the login may not use the schema {}, so nothing in it is covered", Holds::kData,
          R"sql(SELECT nspname, format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
                FROM schemas WHERE chosen AND NOT open)sql"},
    Probe{"--schema leaves out {}", Holds::kWritableData,
          "SELECT nspname, '' FROM schemas WHERE NOT chosen"},
    Probe{"the login may not read all of {}, so that is not covered", Holds::kWritableData, R"sql(
      SELECT name, CASE
        WHEN NOT has_table_privilege(oid, 'SELECT') THEN format('GRANT SELECT ON %s TO %I', name, current_user)
        WHEN NOT has_schema_privilege(relnamespace, 'USAGE')
          THEN format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
        ELSE format('ALTER ROLE %I BYPASSRLS', current_user) END
      FROM relations WHERE relkind IN ('r', 'm', 'S') AND NOT readable AND NOT in_extension)sql"},
    Probe{"the login may not write {}, so a rollback leaves that as it is", Holds::kNothing, R"sql(
      SELECT name, format('GRANT %s ON %s TO %I',
        CASE relkind WHEN 'S' THEN 'UPDATE' ELSE 'INSERT, UPDATE, DELETE' END, name, current_user)
      FROM relations WHERE relkind IN ('r', 'S') AND readable AND NOT (lockable OR owned OR in_extension))sql"},
    Probe{"the rows of {} belong to an extension, and are not covered", Holds::kData, R"sql(
      SELECT name, format('GRANT INSERT, UPDATE, DELETE ON %s TO %I', name, current_user)
      FROM relations WHERE relkind = 'r' AND in_extension AND NOT has_table_privilege(oid, 'DELETE'))sql"},
    Probe{"a rollback cannot restore the definitions that belong to the role {}", Holds::kNothing,
          R"sql(
      SELECT DISTINCT pg_get_userbyid(relowner), format('GRANT %s TO %I', relowner::regrole, current_user)
      FROM relations WHERE NOT in_extension AND NOT owned)sql"},
    Probe{"large objects that the login may not read and write are not covered",
          Holds::kWritableData, "SELECT 'large objects', '' FROM large_objects LIMIT 1",
          "have their owner grant SELECT and UPDATE on them"},
    Probe{"the rows of foreign tables are not covered: {}", Holds::kNothing,
          "SELECT name, '' FROM relations WHERE relkind = 'f'"},
    Probe{"the options of user mappings that the login may not read are not covered, on: {}",
          Holds::kWritableData,
          "SELECT DISTINCT srvname, '' FROM pg_user_mappings WHERE umoptions IS NULL"},
    Probe{"subscriptions are not covered: {}", Holds::kWritableData, R"sql(
      SELECT subname, '' FROM pg_subscription JOIN pg_database d ON d.oid = subdbid
      WHERE datname = current_database())sql"},
    Probe{"materialized views are restored by a refresh, so not to stale rows: {}", Holds::kNothing,
          "SELECT name, '' FROM relations WHERE relkind = 'm'"}};

}  // namespace

Result<std::vector<Omission>> find_omissions(Link& link) {
  std::vector<std::string> queries;
  queries.reserve(kProbes.size());
  for (const Probe& probe : kProbes) {
    queries.push_back(fmt::format("SELECT {}, name::text, fix FROM ({}) found (name, fix)",
                                  queries.size(), probe.query));
  }
  std::map<std::size_t, Records> found;
  for (Record& row :
       TRY(link.query(fmt::format(kRelations, kIsReadable, kIsLockable, is_reached_schema(link),
                                  is_chosen_schema(link), kIsOpenSchema, kIsUserSchema,
                                  uncovered_large_objects()) +
                      join(queries, " UNION ALL ")))) {
    found[std::stoul(row[0])].push_back({row[1], row[2]});
  }
  std::vector<Omission> omissions;
  for (const auto& [index, objects] : found) {
    const Probe& probe = kProbes.at(index);
    omissions.push_back({finding_about(objects, probe.problem, probe.otherwise),
                         probe.holds != Holds::kNothing, probe.holds == Holds::kWritableData});
  }
  return omissions;
}

Finding finding_about(const Records& objects, std::string_view problem,
                      std::string_view otherwise) {
  std::set<std::string> names;
  std::set<std::string> statements;
  for (const Record& object : objects) {
    names.insert(object.at(0));
    if (!object.at(1).empty()) statements.insert(object[1]);
  }
  return {.object = join({names.begin(), names.end()}, ", "),
          .problem = fmt::format(fmt::runtime(problem), some_of(names)),
          .fix = statements.empty() ? std::string(otherwise)
                                    : join({statements.begin(), statements.end()}, "; ")};
}

Result<std::vector<std::string>> uncovered_data(Link& link) {
  std::vector<std::string> lines;
  for (Omission& each : TRY(find_omissions(link))) {
    if (each.is_writable) lines.push_back(std::move(each.finding.problem));
  }
  return lines;
}

}  // namespace agents::engines::postgres
