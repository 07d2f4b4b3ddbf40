#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "agents/merge.hpp"
#include "rows/long_fields.hpp"
#include "rows/merge/column_layout.hpp"
#include "rows/merge/row_spool.hpp"

namespace agents::rows {

// Takes what becomes of a row of ours, or a new row. The first is in the columns of ours, and the
// second in those of the result; they may be equal.
using EditSink = std::function<Result<void>(std::optional<std::string_view> ours,
                                            std::optional<std::string_view> merged)>;

// Merges the rows under one key: cell by cell, or in a bag by their numbers of copies. The groups
// and the edits are of abridged lines.
class RowRules {
 public:
  // All of these must outlive it.
  RowRules(const std::string& table, const ColumnLayout& layout, const LongFields& long_fields,
           TableSource& source, Merge& merge)
      : table_(table), layout_(layout), long_fields_(long_fields), source_(source), merge_(merge) {}

  Result<void> merge(const RowGroup& group, const EditSink& sink);
  // Leaves the group's rows as ours has them.
  Result<void> keep(const RowGroup& group, const EditSink& sink);
  // A row of ours in the columns of the result.
  Result<std::string> carry_over(std::string_view line);

 private:
  using Versions = Three<std::optional<Fields>>;

  Result<void> merge_keyed(const RowGroup& group, const EditSink& sink);
  Result<void> merge_bag(const RowGroup& group, const EditSink& sink);
  Result<std::string> merge_cells(const Versions& row);
  Result<std::optional<Role>> owner_of_cell(const MergedColumn& column, const Versions& row);
  // Whether `side` has changed a row that the other has deleted. Each such cell is a conflict.
  Result<bool> clashes_with_deletion(Role side, const Versions& row);
  Result<void> check_nothing_is_left_behind(const Versions& row);
  // Each cell from the first of the two that has it, or else the column's default.
  Result<std::string> compose(const Versions& row, const std::function<Role(std::size_t)>& first);
  bool takes_cells_of(const MergedColumn& column) const;
  Result<bool> report(const MergedColumn& column, const Versions& row, std::string reason);
  Result<Conflict> about(const MergedColumn* column, const Versions& row, std::string reason) const;

  const std::string& table_;
  const ColumnLayout& layout_;
  const LongFields& long_fields_;
  TableSource& source_;
  Merge& merge_;
};

}  // namespace agents::rows
