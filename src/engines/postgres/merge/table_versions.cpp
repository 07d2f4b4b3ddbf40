#include "engines/postgres/merge/table_versions.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/merge/evaluation.hpp"

namespace agents::engines::postgres {
namespace {

rows::ColumnShape shape_of_column(const TableParts::Column& column) {
  std::vector<std::string> clauses;
  for (const auto clause : {column.value, column.generation, column.not_null, column.collation}) {
    if (!clause.empty()) clauses.emplace_back(clause);
  }
  return {column.spelled_name(), std::string(column.type), join(clauses, " "),
          column.generation.empty()};
}

rows::Table stand_in_for_rows(const std::string& name, const std::optional<TableParts>& parts) {
  rows::Table table{.name = name, .columns = {{}}, .key = {0}};
  for (const TableParts::Column& column : parts.value_or(TableParts()).columns) {
    if (column.generation.empty()) {
      table.columns.push_back({column.spelled_name(), std::string(column.type)});
    }
  }
  return table;
}

// The stored columns in their order, each generated one after the column that it follows.
rows::TableShape shape_of_table(const TableVersion& table) {
  rows::TableShape shape;
  for (const rows::Column& column : table.rows.columns) {
    const TableParts::Column* own = table.own_column(column.name);
    shape.columns.push_back(own != nullptr ? shape_of_column(*own)
                                           : rows::ColumnShape{column.name, column.type});
  }
  auto place = shape.columns.begin();
  for (const TableParts::Column& own : table.parts.value_or(TableParts()).columns) {
    const auto found =
        std::ranges::find(shape.columns, own.spelled_name(), &rows::ColumnShape::name);
    place = 1 + (found != shape.columns.end() ? found
                                              : shape.columns.insert(place, shape_of_column(own)));
  }
  for (const std::size_t at : table.rows.key) shape.key.push_back(table.rows.columns[at].name);
  return shape;
}

// What stands in the parentheses of GENERATED ALWAYS AS (…).
std::string expression_in(std::string_view generation) {
  const std::size_t start = generation.find('(');
  return std::string(generation.substr(start, generation.rfind(')') + 1 - start));
}

}  // namespace

TableVersion TableVersion::of(const Version& version, const std::string& name) {
  TableVersion table{.item = version.entries.table(name)};
  if (table.item != nullptr) table.parts = TableParts::of(table.item->entry);
  const rows::Table* stored = version.snapshot.table(name);
  table.rows = stored != nullptr ? *stored : stand_in_for_rows(name, table.parts);
  table.shape = shape_of_table(table);
  return table;
}

const TableParts::Column* TableVersion::own_column(const std::string& name) const {
  if (!parts) return nullptr;
  const auto found = std::ranges::find(parts->columns, name, &TableParts::Column::spelled_name);
  return found == parts->columns.end() ? nullptr : &*found;
}

const rows::Column* TableVersion::stored_column(const std::string& name) const {
  const auto found = std::ranges::find(rows.columns, name, &rows::Column::name);
  return found == rows.columns.end() ? nullptr : &*found;
}

Result<std::optional<std::string>> ServerSource::default_of(Role role,
                                                            const rows::ColumnShape& column) {
  const rows::Column* stored = tables_[role].stored_column(column.name);
  if (stored == nullptr) return std::nullopt;
  return defaults_.next(role, *stored);
}

// A column that only the other side has is NULL.
Result<std::vector<bool>> ServerSource::match(Role role, const std::string& condition,
                                              std::span<const std::string_view> lines) {
  if (link_ == nullptr) return fail(ErrorCode::kUnsupported, "a condition needs the server");
  const TableVersion& table = tables_[role];
  RowView view{.alias = alias_};
  std::set<std::string> names = {""};
  for (const Role each : {role, role == Role::kOurs ? Role::kTheirs : Role::kOurs}) {
    for (const rows::ColumnShape& shape : tables_[each].shape.columns) {
      if (!names.insert(shape.name).second) continue;
      RowView::Column& column = view.columns.emplace_back(RowView::Column{shape.name, shape.type});
      if (const TableParts::Column* own = table.own_column(shape.name)) {
        column.collation = own->collation;
        if (!shape.stored) column.generation = expression_in(own->generation);
      }
      if (const rows::Column* stored = table.stored_column(shape.name)) {
        column.place = static_cast<std::size_t>(stored - table.rows.columns.data());
        view.charset = stored->charset;
      }
    }
  }
  return evaluate_condition(*link_, condition, view, lines);
}

}  // namespace agents::engines::postgres
