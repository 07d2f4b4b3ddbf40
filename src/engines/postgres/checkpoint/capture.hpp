#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "drivers/postgres/archive.hpp"
#include "drivers/postgres/large_objects.hpp"
#include "drivers/postgres/lock.hpp"
#include "drivers/postgres/origin.hpp"
#include "drivers/postgres/sequences.hpp"

namespace agents::drivers::postgres {

inline constexpr std::string_view kFormat = "postgres/2";

// A database as a transaction sees it.
struct Capture {
  Origin origin;
  Entries entries;
  std::vector<LiveTable> live;
  std::vector<server::Table> tables;  // One for each of `live`.
  std::vector<Sequence> sequences;
  LargeObjects large_objects;
  std::vector<std::string> not_covered;
  bool holds_uncovered_data = false;  // Dropping the database would lose something.

  // Null if there is none.
  [[nodiscard]] const server::Table* table(std::string_view name) const;
  [[nodiscard]] Result<Manifest> save(ChunkStore& store) const;
};

// Null if the database does not exist.
[[nodiscard]] Result<std::unique_ptr<Link>> open_if_present(const Address& address,
                                                            const Context& context);

// Begins a transaction, locks the tables, and reads what has changed since `earlier`.
[[nodiscard]] Result<Capture> capture_database(Link& link, Lock lock,
                                               const server::Snapshot& earlier, const Job& job);

// Names the data in the database that no capture holds, such as subscriptions.
[[nodiscard]] Result<std::vector<std::string>> uncovered_data(Link& link);

// False if the snapshot has that materialized view WITH NO DATA.
[[nodiscard]] bool is_populated(const server::Snapshot& snapshot, const std::string& view);

}  // namespace agents::drivers::postgres
