#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/merge/row_rules.hpp"

namespace agents::rows {

// The three-way merge of one table, for any engine, in bounded memory. Call plan(), then offer()
// for the rows of ours within extent(), and then finish(). Conflicts go into the Merge.
//
// With the base as ours, its edits are simply the changes from the base to theirs.
class TableMerge {
 public:
  // The source, the merge and the context must outlive it.
  TableMerge(std::string table, TableSource& source, Merge& merge, const Context& context)
      : table_(std::move(table)), source_(source), merge_(merge), context_(context) {}
  TableMerge(const TableMerge&) = delete;
  TableMerge& operator=(const TableMerge&) = delete;
  ~TableMerge() = default;

  // Merges the columns, and reads what theirs has changed. If the rows cannot be merged it says
  // whose whole table the result has, and nothing else is to be called.
  Result<std::optional<Role>> plan();

  // The result has those that are `kept`, in this order.
  [[nodiscard]] const std::vector<MergedColumn>& columns() const { return layout_.columns; }
  // Whether the result's rows have other fields than those of ours.
  [[nodiscard]] bool reshapes_rows() const;
  [[nodiscard]] TableSource::Extent extent() const;

  // True if finish() will say what becomes of the row. Otherwise it stays, as carry_over() gives
  // it.
  Result<bool> offer(std::string_view line);
  Result<std::string> carry_over(std::string_view line) { return rules_.carry_over(line); }

  Result<void> finish(const EditSink& sink);
  // The same for a caller that needs only the rows of the result.
  Result<void> finish_rows(const LineSink& sink);

 private:
  Result<void> spool_incoming();
  Result<bool> spool_if_disputed(Role role, std::string_view line);
  // From here on the lines are abridged.
  Result<void> merge_spooled(const EditSink& sink);
  Result<void> merge_matching(std::vector<RowGroup>& groups, const EditSink& sink);

  std::string table_;
  TableSource& source_;
  Merge& merge_;
  const Context& context_;
  ColumnLayout layout_;
  LongFields long_fields_;
  RowRules rules_{table_, layout_, long_fields_, source_, merge_};
  std::optional<Sieve> sieve_;  // Nothing if every row takes part.
  RowSpool spool_;
};

}  // namespace agents::rows
