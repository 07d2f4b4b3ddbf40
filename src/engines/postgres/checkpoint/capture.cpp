#include "engines/postgres/checkpoint/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "engines/postgres/checkpoint/helpers.hpp"
#include "engines/postgres/checkpoint/omissions.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/standstill.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/schema/definitions.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kOldestServer = 14;  // It can scan a range of blocks.

// After a failed login to a database, a pooler waits a while before it tries that one again.
bool is_known_to_be_absent(const Address& address, const Context& context) {
  const auto neighbour = open_neighbour(address, context);
  if (!neighbour) return false;
  const auto found =
      (*neighbour)
          ->query("SELECT FROM pg_catalog.pg_database WHERE datname = $1", {address.database()});
  return found && found->empty();
}

// Gives those of the tables that need not be read one by one.
using ReadAhead =
    std::function<Result<SomeTables>(const std::vector<LiveTable>&, const KnownRows&)>;

Result<Capture> capture_all(Link& link, Earlier earlier, const Job& job,
                            const ReadAhead& read_ahead) {
  Capture capture = TRY(capture_definitions(link, earlier, job));
  capture.sequences = TRY(read_sequences(link, capture.live));
  KnownRows known;
  for (const rows::Snapshot* snapshot : earlier) known.add(*snapshot, capture.point);
  SomeTables found = TRY(read_ahead(capture.live, known));
  for (const LiveTable& table : capture.live) {
    std::optional<rows::Table>& ready = found[capture.tables.size()];
    capture.tables.push_back(ready ? std::move(*ready) : TRY(known.read(link, table, job)));
    if (table.stored.excluded) capture.holds_uncovered_data = true;
  }
  capture.large_objects = TRY(LargeObjects::read(link, **earlier.begin(), job));
  if (capture.large_objects.list.excluded) capture.holds_uncovered_data = true;
  for (Omission& omission : TRY(find_omissions(link))) {
    capture.not_covered.push_back(std::move(omission.finding.problem));
    if (omission.is_data) capture.holds_uncovered_data = true;
  }
  return capture;
}

}  // namespace

const rows::Table* Capture::table(std::string_view name) const {
  return find_sorted(tables, name, &rows::Table::name);
}

rows::Snapshot Capture::to_snapshot() const {
  rows::Snapshot snapshot{.condition = Condition::kPresent,
                          .objects = to_objects(entries),
                          .counters = to_counters(sequences),
                          .tables = tables,
                          .note = point.encode()};
  for (const LiveTable& table : live) {
    if (!table.populated) snapshot.objects.push_back(unpopulated(table.stored.name));
  }
  large_objects.add_to(snapshot);
  return snapshot;
}

Result<Manifest> Capture::save(ChunkStore& store) const {
  rows::Snapshot snapshot = to_snapshot();
  if (!mark.empty()) snapshot.note += seal_of(mark, rows::state_of(snapshot));
  Manifest manifest = TRY(rows::save_snapshot(snapshot, kFormat, store));
  // Those that cannot be read are named with the reason.
  const auto is_chosen_out = [](const LiveTable& table) {
    return table.stored.excluded && table.readable;
  };
  if (!large_objects.list.excluded && std::ranges::none_of(live, is_chosen_out) &&
      !std::ranges::all_of(live, &LiveTable::readable)) {
    manifest.not_covered.clear();
  }
  std::ranges::copy(not_covered, std::back_inserter(manifest.not_covered));
  return manifest;
}

Result<std::unique_ptr<Link>> open_if_present(const Address& address, const Context& context) {
  if (!address.clone_of.empty() && is_known_to_be_absent(address, context)) return nullptr;
  auto link = Link::open(address, context.stop_token());
  if (!link && link.error().code == ErrorCode::kNotFound) return nullptr;
  return link;
}

Result<void> check_server_version(const Link& link) {
  if (link.major_version() >= kOldestServer) return {};
  return fail(ErrorCode::kUnsupported,
              fmt::format("checkpoints need PostgreSQL {} or newer", kOldestServer),
              "this is " + link.reported("server_version"), "upgrade the server");
}

Result<Capture> capture_definitions(Link& link, Earlier earlier, const Job& job) {
  Capture capture{.point = TRY(CapturePoint::read(link))};
  const auto* const same = std::ranges::find_if(earlier, [&](const rows::Snapshot* snapshot) {
    const CapturePoint then = CapturePoint::decode(snapshot->note);
    return capture.point.has_definitions_of(then) && capture.point.version == then.version;
  });
  auto entries =
      same == earlier.end() ? read_definitions(link, job.context) : to_entries((*same)->objects);
  if (!entries) return Failure(with_lock_holders(link, entries.error()));
  capture.entries = std::move(*entries);
  capture.live = TRY(list_tables(link, job.scope, capture.point.catalogs));
  return capture;
}

Result<Capture> capture_database(Link& link, Earlier earlier, const Job& job,
                                 const Unwritten& unwritten) {
  return capture_all(link, earlier, job, [&](const auto& tables, const KnownRows& /*known*/) {
    SomeTables found(tables.size());
    for (std::size_t i = 0; unwritten && i < tables.size(); ++i) {
      if (const rows::Table* same = unwritten(tables[i])) {
        found[i].emplace(tables[i].stored).pieces = same->pieces;
      }
    }
    return found;
  });
}

Result<Capture> capture_committed(Link& link, const rows::Snapshot& earlier, const Job& job) {
  std::string mark = TRY(read_mark(link, job.scope));
  const auto read_ahead = [&](const auto& tables, const KnownRows& known) {
    return read_with_helpers(link, tables, known, job);
  };
  Capture capture = TRY(capture_all(link, {&earlier}, job, read_ahead));
  // Whether a clone's materialized view counts is written in files; see stale_views.hpp.
  if (link.address().clone_folder.empty() ||
      std::ranges::none_of(capture.live, &LiveTable::is_view)) {
    capture.mark = std::move(mark);
  }
  return capture;
}

rows::Object unpopulated(const std::string& view) {
  return {{"setting", view + " is populated", "false"}};
}

bool is_populated(const rows::Snapshot& snapshot, const std::string& view) {
  const rows::Object mark = unpopulated(view);
  return std::ranges::none_of(snapshot.objects, [&](const rows::Object& object) {
    return object.type == mark.type && object.name == mark.name;
  });
}

}  // namespace agents::engines::postgres
