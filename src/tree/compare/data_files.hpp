#pragma once

#include "agents/checkpointable.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// Shows changed CSV and Parquet files as tables, for as many of one diff's files as is bearable.
class DataFileDiffs {
 public:
  // The arguments must outlive it.
  DataFileDiffs(const DiffLimits& limits, const Job& job) : limits_(limits), job_(job) {}

  // Fills in `change.data`. A file that is no table, or not one that DuckDB reads, stays as it is.
  Result<void> add_to(FileChange& change, const Entry& before, const Entry& after);

 private:
  const DiffLimits& limits_;
  const Job& job_;
  int compared_ = 0;
};

}  // namespace agents::tree
