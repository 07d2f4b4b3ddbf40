#include "engines/mysql/restore/added_columns.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "rows/merge/table_source.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kNoValue = "\\?";

std::string first_field_of(const TableParts::Column* column, const rows::Column& stored) {
  if (column == nullptr || !has_fixed_default(*column)) return std::string(kNoValue);
  if (column->defaults_to_null()) return std::string(rows::kNullField);
  const auto is_plain = [](char c) { return is_alphanumeric(c) || contains(" ._-", c); };
  const std::string filler = stored.filler.value_or(std::string(kNoValue));
  const bool is_sure =
      stored.kind != rows::ValueKind::kBytes && std::ranges::all_of(filler, is_plain);
  return is_sure ? filler : std::string(kNoValue);
}

}  // namespace

bool has_fixed_default(const TableParts::Column& column) {
  return column.defaults_to_null() ||
         (column.default_kind == TableParts::Column::Default::kConstant &&
          !contains(to_lower(column.rest), " default current_timestamp"));
}

bool will_take_all_rows(const State& present, const State& target,
                        const std::function<bool(const Definition& trigger)>& may_renew) {
  return std::ranges::all_of(present.inventory.objects, [&](const Definition& object) {
    if (object.type == ObjectType::kTrigger) {
      const Definition* wanted = target.inventory.find(object.type, object.name);
      return may_renew(object) && (wanted == nullptr || !wanted->broken);
    }
    const rows::Table* old_rows = present.table(object.name);
    const rows::Table* new_rows = target.table(object.name);
    return old_rows == nullptr || new_rows == nullptr || old_rows->sum() == new_rows->sum() ||
           !(contains(object.text, " PARTITION BY ") || has_opaque_key(object.text));
  });
}

Result<rows::Table> with_added_columns(rows::Table table, const std::set<std::string>& added,
                                       const Definition& wanted, const rows::Table& wanted_rows,
                                       const Job& job) {
  if (added.empty()) return table;
  const TableParts parts = TableParts::of(wanted.text);
  rows::Table wide{.name = table.name};
  std::vector<std::optional<std::string>> fields;  // Nothing for a column that is there.
  std::size_t taken = 0;
  for (const rows::Column& column : wanted_rows.columns) {
    const bool is_added = added.contains(column.name);
    wide.columns.push_back(is_added ? column : table.columns.at(taken++));
    fields.emplace_back();
    if (is_added) fields.back() = first_field_of(parts.column(column.name), column);
  }
  wide.key = places_in(wide, table.key_names());
  const auto scan = [&](const rows::LineSink& sink) {
    const auto widen = [&](std::string_view line) {
      const std::vector<std::string_view> old_fields = split(line, '\t');
      std::string row;
      std::size_t old = 0;
      for (const auto& field : fields)
        row.append(field ? std::string_view(*field) : old_fields.at(old++)).push_back('\t');
      row.pop_back();
      return sink(row);
    };
    return rows::read_pieces(table.pieces, widen, job);
  };
  wide.pieces = TRY(store_rows(scan, wanted_rows.pieces, job));
  return wide;
}

}  // namespace agents::engines::mysql
