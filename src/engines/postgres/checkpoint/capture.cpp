#include "engines/postgres/checkpoint/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kOldestServer = 14;  // It can scan a range of blocks.
constexpr int kAttempts = 6;

// Each row is a line for the user, and whether it is about data that goes with the database.
constexpr std::string_view kUncovered = R"sql(
  WITH relations AS (
    SELECT c.oid, relkind, relowner, quote_literal(c.oid::regclass) AS name, EXISTS (
      SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e')
    ) AS in_extension
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND {})
  SELECT * FROM (VALUES
    ('roles and tablespaces belong to the server, and are not covered', false),
    ((SELECT 'large objects that this login may not read and write are not covered; there are '
             || nullif(count(*), 0) FROM ({}) objects), true),
    ((SELECT 'the rows of foreign tables are not covered: ' || string_agg(name, ', ' ORDER BY name)
      FROM relations WHERE relkind = 'f'), false),
    ((SELECT 'the rows of extensions'' tables that this login may not write are not covered: '
             || string_agg(name, ', ' ORDER BY name) FROM relations
      WHERE relkind = 'r' AND in_extension AND NOT has_table_privilege(oid, 'DELETE')), true),
    ((SELECT 'the options of user mappings that this login may not read are not covered, on: '
             || string_agg(DISTINCT quote_literal(srvname), ', ')
      FROM pg_user_mappings WHERE umoptions IS NULL), true),
    ((SELECT 'subscriptions are not covered: ' || string_agg(quote_literal(subname), ', ')
      FROM pg_subscription JOIN pg_database d ON d.oid = subdbid
      WHERE datname = current_database()), true),
    ((SELECT 'materialized views are restored by a refresh, so not to stale rows: '
             || string_agg(name, ', ' ORDER BY name) FROM relations WHERE relkind = 'm'), false),
    ((SELECT 'to rebuild this many tables, a rollback needs a higher max_locks_per_transaction'
      FROM pg_class WHERE oid >= 16384 HAVING count(*) >
        current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int),
     false),
    ((SELECT 'only a member of their role can restore the objects of '
             || string_agg(DISTINCT quote_literal(pg_get_userbyid(relowner)), ', ')
      FROM relations WHERE NOT in_extension AND NOT pg_has_role(relowner, 'USAGE')), false)
  ) lines (line, is_data) WHERE line IS NOT NULL)sql";

rows::Object unpopulated(const std::string& view) {
  return {{"setting", view + " is populated", "false"}};
}

// Begins the transaction, and gives its capture point and definitions.
Result<Capture> begin_capture(Link& link, Lock lock, const rows::Snapshot& earlier,
                              const Context& context) {
  if (link.major_version() < kOldestServer) {
    return fail(ErrorCode::kUnsupported,
                fmt::format("checkpoints need PostgreSQL {} or newer", kOldestServer),
                "this is " + link.reported("server_version"), "upgrade the server");
  }
  for (int attempt = 1; !TRY(begin_and_lock(link, lock, writable_settings(link))); ++attempt) {
    if (attempt == kAttempts) return keeps_changing();
  }
  Capture capture{.point = TRY(CapturePoint::read(link))};
  const CapturePoint then = CapturePoint::decode(earlier.note);
  const bool are_known =
      capture.point.has_definitions_of(then) && capture.point.version == then.version;
  auto entries = are_known ? to_entries(earlier.objects) : read_definitions(link, context);
  if (!entries) return Failure(with_lock_holders(link, entries.error()));
  capture.entries = std::move(*entries);
  return capture;
}

// After a failed login to a database, a pooler waits a while before it tries that one again.
bool is_known_to_be_absent(const Address& address, const Context& context) {
  const auto neighbour = open_neighbour(address, context);
  if (!neighbour) return false;
  const auto found =
      (*neighbour)
          ->query("SELECT FROM pg_catalog.pg_database WHERE datname = $1", {address.database()});
  return found && found->empty();
}

}  // namespace

const rows::Table* Capture::table(std::string_view name) const {
  const auto found = std::ranges::lower_bound(tables, name, {}, &rows::Table::name);
  return found != tables.end() && found->name == name ? &*found : nullptr;
}

Result<Manifest> Capture::save(ChunkStore& store) const {
  rows::Snapshot snapshot{.condition = Condition::kPresent,
                          .objects = to_objects(entries),
                          .counters = to_counters(sequences),
                          .tables = tables,
                          .note = point.encode()};
  for (const LiveTable& table : live) {
    if (!table.populated) snapshot.objects.push_back(unpopulated(table.stored.name));
  }
  large_objects.add_to(snapshot);
  Manifest manifest = TRY(rows::save_snapshot(snapshot, kFormat, store));
  std::ranges::copy(not_covered, std::back_inserter(manifest.not_covered));
  return manifest;
}

Result<std::unique_ptr<Link>> open_if_present(const Address& address, const Context& context) {
  if (!address.clone_of.empty() && is_known_to_be_absent(address, context)) return nullptr;
  auto link = Link::open(address, context.stop_token());
  if (!link && link.error().code == ErrorCode::kNotFound) return nullptr;
  return link;
}

Result<Capture> capture_database(Link& link, Lock lock, const rows::Snapshot& earlier,
                                 const Job& job) {
  Capture capture = TRY(begin_capture(link, lock, earlier, job.context));
  capture.live = TRY(list_tables(link, job.scope, capture.point.catalogs));
  capture.sequences = TRY(read_sequences(link, capture.live));
  const CapturePoint then = CapturePoint::decode(earlier.note);
  for (const LiveTable& table : capture.live) {
    const rows::Table* before =
        capture.point.follows(then) ? earlier.table(table.stored.name) : nullptr;
    capture.tables.push_back(TRY(read_table(link, table, before, then.horizon, job)));
    if (table.stored.excluded) capture.holds_uncovered_data = true;
  }
  capture.large_objects = TRY(LargeObjects::read(link, earlier, job));
  if (capture.large_objects.list.excluded) capture.holds_uncovered_data = true;
  for (Record& row :
       TRY(link.query(fmt::format(kUncovered, kIsUserSchema, uncovered_large_objects())))) {
    capture.not_covered.push_back(std::move(row[0]));
    if (row[1] == "t") capture.holds_uncovered_data = true;
  }
  return capture;
}

Result<std::vector<std::string>> uncovered_data(Link& link) {
  std::vector<std::string> lines;
  for (Record& row :
       TRY(link.query(fmt::format(kUncovered, kIsUserSchema, uncovered_large_objects())))) {
    if (row[1] == "t") lines.push_back(std::move(row[0]));
  }
  return lines;
}

bool is_populated(const rows::Snapshot& snapshot, const std::string& view) {
  const rows::Object mark = unpopulated(view);
  return std::ranges::none_of(snapshot.objects, [&](const rows::Object& object) {
    return object.type == mark.type && object.name == mark.name;
  });
}

}  // namespace agents::engines::postgres
