#pragma once

#include "agents/changes.hpp"
#include "agents/context.hpp"
#include "engines/duckdb/checkpoint/projection.hpp"
#include "store/blob.hpp"

namespace agents::engines::duckdb {

// A table of an attached state.
struct StoredTable {
  const Table& table;
  const store::Blob& blocks;
};

Result<TableChange> diff_rows(const Instance& instance, const StoredTable& before,
                              const StoredTable& after, const Projection& projection,
                              std::size_t max_rows, const Context& context);

// Fills the table `differing` with the rowids that one side lacks, or under which the projection's
// columns differ, and says how many there are.
Result<std::int64_t> find_differing_rowids(const Instance& instance, const StoredTable& before,
                                           const StoredTable& after, const Projection& projection,
                                           const Context& context);

// For a table that only one side has.
Result<TableChange> all_rows(const Instance& instance, const Table& table, rows::Side side,
                             std::size_t max_rows);

struct Extent {
  std::int64_t rows = 0;
  std::int64_t end = 0;  // The rowid after the last.

  // Where no row was deleted, the table has every rowid.
  [[nodiscard]] bool is_dense() const { return rows == end; }
  bool operator==(const Extent&) const = default;
};

Result<Extent> extent_of(const Instance& instance, const Table& table);
// For one or more tables, in one query.
Result<std::vector<Extent>> extents_of(const Instance& instance,
                                       const std::vector<const Table*>& tables);
Result<std::uint64_t> count_rows(const Instance& instance, const Table& table);

}  // namespace agents::engines::duckdb
