#include "workspace/past/row_lookup.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/table_name.hpp"

namespace agents::workspace {
namespace {

struct FoundRow {
  std::vector<Cell> key;
  std::vector<Cell> cells;
};

Result<std::optional<FoundRow>> find_row(const ResourceHandle& past, const sql::Dialect& dialect,
                                         const RowName& row, const Context& context) {
  if (std::ranges::count(TRY(past.list_children("", context)), row.table) == 0) return std::nullopt;
  const TableInfo table = TRY(past.describe(row.table, context)).at(0);
  const std::vector<std::string>& key = table.primary_key;
  if (key.size() != row.key.size()) return std::nullopt;
  std::vector<std::string> conditions(key.size());
  for (std::size_t i = 0; i < key.size(); ++i) {
    conditions[i] = dialect.quote(key[i]) + " = " + dialect.literal(row.key[i]);
  }
  const QueryResult result = TRY(past.query(
      "SELECT * FROM " + sql::table_in_sql(table, dialect) + " WHERE " + join(conditions, " AND "),
      {.max_rows = 1}, context));
  if (result.rows.empty()) return std::nullopt;
  FoundRow found;
  for (std::size_t i = 0; i < result.columns.names.size(); ++i) {
    found.cells.push_back({result.columns.names[i], result.rows[0][i]});
  }
  for (const std::string& column : key) {
    const auto cell = std::ranges::find(found.cells, column, &Cell::column);
    if (cell != found.cells.end()) found.key.push_back(*cell);
  }
  return found;
}

RowChange whole_row(ChangeKind kind, const FoundRow& row) {
  RowChange change{.kind = kind, .key = row.key};
  for (const Cell& cell : row.cells) {
    CellChange& each = change.cells.emplace_back(CellChange{cell.column});
    (kind == ChangeKind::kAdded ? each.after : each.before) = cell.value;
  }
  return change;
}

}  // namespace

Result<std::optional<RowChange>> look_up_change(const ResourceHandle& resource,
                                                const sql::Dialect& dialect, const StepInfo& step,
                                                const RowName& row, const Context& context) {
  const auto before = TRY(find_row(TRY(resource.at(step.before)), dialect, row, context));
  const auto after = TRY(find_row(TRY(resource.at(step.after)), dialect, row, context));
  if (before && !after) return whole_row(ChangeKind::kRemoved, *before);
  if (after && !before) return whole_row(ChangeKind::kAdded, *after);
  if (!before || !after) return std::nullopt;
  RowChange change{.key = after->key};
  for (const Cell& old : before->cells) {
    const auto now = std::ranges::find(after->cells, old.column, &Cell::column);
    // As text, so that NaN equals itself.
    if (now == after->cells.end() ||
        (now->value.index() == old.value.index() && to_text(now->value) == to_text(old.value))) {
      continue;
    }
    change.cells.push_back({old.column, old.value, now->value});
  }
  if (change.cells.empty()) return std::nullopt;
  return change;
}

}  // namespace agents::workspace
