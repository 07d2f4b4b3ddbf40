#include "engines/mysql/merge/added_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/restore/plan.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kNoValue = "\\?";

std::string first_field_of(const TableParts::Column& column, const rows::Column& stored) {
  using enum TableParts::Column::Default;
  if (column.default_kind == kExpression || contains(to_lower(column.rest), "current_timestamp"))
    return std::string(kNoValue);
  if (!stored.filler) return "\\N";
  const auto is_plain = [](char c) { return is_alphanumeric(c) || contains(" ._-", c); };
  const bool is_sure = column.default_kind == kConstant && stored.kind != rows::ValueKind::kBytes &&
                       std::ranges::all_of(*stored.filler, is_plain);
  return is_sure ? *stored.filler : std::string(kNoValue);
}

// For each of the wanted stored columns: the field that it starts with, or nothing if it is old.
// None at all unless columns are only added, and each can be.
std::vector<std::optional<std::string>> first_fields(const TableParts& old_parts,
                                                     const rows::Table& old_rows,
                                                     const TableParts& parts,
                                                     const rows::Table& wanted) {
  std::vector<std::optional<std::string>> fields;
  std::size_t old = 0;
  for (const rows::Column& stored : wanted.columns) {
    const TableParts::Column* column = parts.column(stored.name);
    if (old < old_rows.columns.size() && old_rows.columns[old].name == stored.name) {
      fields.emplace_back();
      ++old;
    } else if (column == nullptr || old_parts.column(stored.name) != nullptr || column->counts ||
               column->default_kind == TableParts::Column::Default::kExpression) {
      return {};
    } else if (fields.emplace_back(first_field_of(*column, stored)) == kNoValue &&
               old_rows.key.empty()) {
      return {};
    }
  }
  return old == old_rows.columns.size() && old < fields.size() ? fields : decltype(fields)();
}

// Adds them to the table's text, and gives the clauses that do so.
std::vector<std::string> add_to_text(Definition& table, const Definition& wanted,
                                     const rows::Table& stored) {
  const std::string old_text = without_inherited_collations(table.text);
  const std::string new_text = without_inherited_collations(wanted.text);
  const TableText old_table(old_text);
  const TableText new_table(new_text);
  std::vector<std::string> elements;
  for (const TableText::Element& element : old_table.elements())
    elements.emplace_back(element.text);
  std::vector<std::string> clauses;
  std::string place = "FIRST";
  auto next = elements.begin();
  for (const TableText::Element& column : new_table.elements()) {
    if (!column.is_column()) break;
    const std::string name(column.tokens[0].text);
    auto found =
        std::ranges::find_if(elements, [&](auto& text) { return text.starts_with(name + " "); });
    if (found == elements.end()) {
      if (places_in(stored, {name_in(column.tokens[0])}).empty()) continue;
      found = elements.emplace(next, column.text);
      clauses.push_back(fmt::format("ADD COLUMN {} {}", column.text, place));
    }
    next = found + 1;
    place = "AFTER " + name;
  }
  table.text = fmt::format("CREATE TABLE {} (\n  {}\n){}", quote_name(table.name),
                           join(elements, ",\n  "), old_table.options());
  return clauses;
}

Result<void> add_to_rows(rows::Table& table, const rows::Table& wanted,
                         std::span<const std::optional<std::string>> fields, const Job& job) {
  const auto scan = [&](const rows::LineSink& sink) {
    const auto widen = [&](std::string_view line) {
      const std::vector<std::string_view> old_fields = split(line, '\t');
      std::vector<std::string> row;
      std::size_t old = 0;
      for (const auto& field : fields) row.emplace_back(field ? *field : old_fields.at(old++));
      return sink(join(row, "\t"));
    };
    return read_rows(table, widen, job);
  };
  rows::Table wide{.name = table.name, .pieces = TRY(store_rows(scan, wanted.pieces, job))};
  for (std::size_t i = 0, old = 0; i < fields.size(); ++i)
    wide.columns.push_back(fields[i] ? wanted.columns[i] : table.columns[old++]);
  wide.key = places_in(wide, key_names_of(table));
  table = std::move(wide);
  return {};
}

}  // namespace

Result<std::vector<std::string>> add_columns(State& state, const State& goal, const Job& job) {
  std::vector<std::string> statements;
  for (Definition& table : state.inventory.objects) {
    const Definition* wanted = goal.inventory.find(table.type, table.name);
    if (wanted == nullptr || covered_rows(state, table, job.scope) == nullptr) continue;
    const rows::Table* new_rows = covered_rows(goal, *wanted, job.scope);
    if (new_rows == nullptr || has_zone_column(*new_rows) || table.versioned) continue;
    rows::Table& old_rows = *std::ranges::find(state.tables, table.name, &rows::Table::name);
    const auto fields =
        first_fields(TableParts::of(table.text), old_rows, TableParts::of(wanted->text), *new_rows);
    if (fields.empty()) continue;
    statements.push_back(fmt::format("ALTER {} {}", table.reference(),
                                     join(add_to_text(table, *wanted, *new_rows), ", ")));
    TRY(add_to_rows(old_rows, *new_rows, fields, job));
  }
  return statements;
}

}  // namespace agents::engines::mysql
