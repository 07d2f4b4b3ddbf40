#include "engines/postgres/restore/plan_options.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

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
  for (const LiveTable& live : present.live) {
    const rows::Table& table = live.stored;
    const rows::Table* wanted = target.table(table.name);
    if (wanted != nullptr && !wanted->excluded && !table.excluded &&
        !std::ranges::equal(table.columns, wanted->columns, {}, name, name) &&
        std::ranges::is_permutation(table.columns, wanted->columns, {}, name, name)) {
      names.insert(table.name);
    }
  }
  return names;
}

// The ancestors of the tables with rows, other than $1.
constexpr const char* kAncestorsOfOthers = R"sql(
  WITH RECURSIVE ancestors (id) AS (
    SELECT inhparent FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
    WHERE relkind IN ('r', 'f') AND inhrelid <> ALL ($1::oid[])
    UNION SELECT inhparent FROM pg_inherits JOIN ancestors ON inhrelid = id)
  SELECT nspname, relname FROM ancestors JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace)sql";

}  // namespace

Result<PlanOptions> read_roles(Link& link) {
  PlanOptions options;
  for (Record& role : TRY(link.query(
           "SELECT rolname, current_user FROM pg_roles WHERE pg_has_role(oid, 'USAGE')"))) {
    options.roles.insert(std::move(role[0]));
    options.user = std::move(role[1]);
  }
  return options;
}

Result<PlanOptions> plan_options(Link& link, const Capture& present, const rows::Snapshot& target,
                                 const Replication& replication, RebuildScope rebuild_scope) {
  PlanOptions options = TRY(read_roles(link));
  options.rebuild_scope = rebuild_scope;
  options.kept_columns = options.kept_tables = kept_tables(present, target);
  options.rebuilt_tables = reordered_tables(present, target);
  options.published = replication.published;
  options.subscribed = replication.subscribed;
  options.has_subscribers = replication.has_subscribers;
  std::vector<std::string> covered;
  for (const LiveTable& table : present.live) {
    if (!options.kept_tables.contains(table.stored.name)) covered.push_back(table.oid);
  }
  for (const Record& row : TRY(link.query(kAncestorsOfOthers, {oid_array(covered)}))) {
    options.kept_columns.insert(display_name(row[0], row[1]));
  }
  return options;
}

Result<SchemaPlan> foresee_plan(Link& link, const Capture& present, const rows::Snapshot& target,
                                const WantedEntries& wanted, RebuildScope rebuild_scope) {
  const PlanOptions options =
      TRY(plan_options(link, present, target, TRY(Replication::read(link)), rebuild_scope));
  return plan_schema(present.entries, wanted.entries, options);
}

Result<std::vector<std::string>> spare_unrestorable(Link& link, const Entries& present,
                                                    WantedEntries& wanted) {
  const PlanOptions login = TRY(read_roles(link));
  std::set<std::string> untrusted;
  for (const Record& row : TRY(link.query(R"sql(
    SELECT name FROM pg_available_extension_versions
    WHERE superuser AND NOT trusted AND NOT current_setting('is_superuser')::bool)sql"))) {
    untrusted.insert({row[0], "EXTENSION " + row[0], "EXTENSION " + kDialect.quote(row[0])});
  }
  const Entries now = wanted.without_spared(present);
  std::set<std::string> identities;
  for (const Entries* entries : {&now, &std::as_const(wanted.entries)}) {
    for (const Entry& entry : *entries) {
      const bool needs_superuser =
          entry.schema.empty() && entry.type != "SCHEMA" && untrusted.contains(entry.tag);
      if (needs_superuser || (login.is_anothers(entry) && entry.type != "DATABASE"))
        identities.insert(entry.identity());
    }
  }
  const auto is_spared = [&](const Entry& entry) { return identities.contains(entry.identity()); };
  std::array<Entries, 2> spared;
  std::ranges::copy_if(now, std::back_inserter(spared[0]), is_spared);
  std::ranges::copy_if(wanted.entries, std::back_inserter(spared[1]), is_spared);
  std::erase_if(wanted.entries, is_spared);
  wanted.spared.merge(identities);
  std::vector<std::string> lines;
  for (const ObjectChange& each : diff_entries(spared[0], spared[1])) {
    lines.push_back("the login cannot restore the " + each.type + " " + quote(each.name));
  }
  return lines;
}

}  // namespace agents::engines::postgres
