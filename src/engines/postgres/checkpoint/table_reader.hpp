#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "engines/postgres/checkpoint/capture_point.hpp"
#include "engines/postgres/schema/live_tables.hpp"

// A table's rows are stored by where they lie: a piece for each range of a few blocks, with the
// range's number as its mark. That needs no key and no sorting.
namespace agents::engines::postgres {

// Takes a row with its range and its ctid.
using PlacedRowSink =
    std::function<Result<void>(std::uint64_t range, std::string_view ctid, std::string_view line)>;

// Runs `read` under the settings that queries on the table need, and frees their locks afterwards.
Result<void> while_reading(Link& link, const LiveTable& table,
                           const std::function<Result<void>()>& read);

// The ranges are in ascending order, and so are the rows. Call it within while_reading().
Result<void> read_ranges(Link& link, const LiveTable& table, std::span<const std::uint64_t> ranges,
                         const PlacedRowSink& sink);

// The table with its rows. `earlier`, if given, was read when the CapturePoint had that `horizon`;
// the ranges that have not changed since are not read again.
Result<rows::Table> read_table(Link& link, const LiveTable& table, const rows::Table* earlier,
                               std::uint64_t horizon, const Job& job);

// The tables of earlier snapshots, by their ids, so that even a renamed one need not be read again.
class KnownRows {
 public:
  // The snapshot must outlive it. Of two that fit a table, the first serves.
  void add(const rows::Snapshot& snapshot, const CapturePoint& now);

  // Whether only what has changed in the table would be read.
  [[nodiscard]] bool has(const LiveTable& table) const;
  Result<rows::Table> read(Link& link, const LiveTable& table, const Job& job) const;

 private:
  struct Known {
    const rows::Table* table;
    std::uint64_t horizon;
  };

  const Known* find(const LiveTable& table) const;

  std::map<std::string, std::vector<Known>> by_oid_;
};

}  // namespace agents::engines::postgres
