#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/checkpoint/capture_point.hpp"
#include "engines/postgres/checkpoint/large_objects.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/sequences.hpp"
#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

inline constexpr std::string_view kFormat = "postgres/2";

// A database as a transaction sees it.
struct Capture {
  CapturePoint point;
  Entries entries;
  std::vector<LiveTable> live;
  std::vector<rows::Table> tables;  // One for each of `live`.
  std::vector<Sequence> sequences;
  LargeObjects large_objects;
  std::vector<std::string> not_covered;
  bool holds_uncovered_data = false;  // Dropping the database would lose something.
  std::string mark;                   // See read_mark(). Only capture_committed() sets it.

  // Null if there is none.
  [[nodiscard]] const rows::Table* table(std::string_view name) const;
  [[nodiscard]] rows::Snapshot to_snapshot() const;
  Result<Manifest> save(ChunkStore& store) const;
};

// Null if the database does not exist.
Result<std::unique_ptr<Link>> open_if_present(const Address& address, const Context& context);

// Fails if the server is too old for checkpoints.
Result<void> check_server_version(const Link& link);

// Snapshots that only save work; at least one.
using Earlier = std::initializer_list<const rows::Snapshot*>;

// These read in the open transaction, which has locked the tables.

// Only `point`, `entries` and `live`.
Result<Capture> capture_definitions(Link& link, Earlier earlier, const Job& job);
// Gives the table's rows if the caller knows that they are as before; else null.
using Unwritten = std::function<const rows::Table*(const LiveTable&)>;
Result<Capture> capture_database(Link& link, Earlier earlier, const Job& job,
                                 const Unwritten& unwritten = {});
// The same right after begin_reading(), in a transaction that only reads. It may use further
// connections, and its manifest can be handed out again while the database stands still.
Result<Capture> capture_committed(Link& link, const rows::Snapshot& earlier, const Job& job);

// What a snapshot has for a materialized view WITH NO DATA.
[[nodiscard]] rows::Object unpopulated(const std::string& view);
// False if the snapshot has that materialized view WITH NO DATA.
[[nodiscard]] bool is_populated(const rows::Snapshot& snapshot, const std::string& view);

}  // namespace agents::engines::postgres
