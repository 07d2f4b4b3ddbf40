#pragma once

#include <vector>

#include "rows/merge/table_merge.hpp"
#include "rows/snapshot.hpp"

namespace agents::rows {

// Three versions of a table as checkpoints of a server hold them. The engine adds their shapes,
// whose stored columns are the tables' own, and what only the server can work out.
class StoredSource : public TableSource {
 public:
  // The base is null if it lacks the table. The tables and the job's members must outlive it.
  StoredSource(const Three<const Table*>& tables, const Job& job) : tables_(tables), job_(job) {}

  Result<void> read(Role role, Extent extent, const LineSink& sink) override;
  [[nodiscard]] Value value_of(Role role, const ColumnShape& column,
                               std::string_view field) const override;

  // Carries out a merge of this source that has been planned, and stores the rows of the result.
  // The pieces that have to change come last, and have no mark.
  Result<std::vector<Piece>> merged_pieces(TableMerge& merge);

 private:
  // For each of the version's pieces, whether it is within the extent.
  [[nodiscard]] std::vector<bool> within(Role role, Extent extent) const;

  Three<const Table*> tables_;
  Job job_;
};

}  // namespace agents::rows
