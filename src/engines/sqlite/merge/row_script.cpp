#include "engines/sqlite/merge/row_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/differences.hpp"
#include "engines/sqlite/merge/literals.hpp"
#include "engines/sqlite/merge/table_writer.hpp"
#include "rows/long_fields.hpp"

namespace agents::engines::sqlite {
namespace {

// The fields on which a unique index may depend.
Result<std::set<std::string>> unique_fields(const Table& table) {
  std::set<std::string> names;
  bool are_all = false;
  TRY(table.database->for_each(
      "SELECT part.name, list.partial OR part.name IS NULL FROM pragma_index_list(?, 'main') AS "
      "list,"
      " pragma_index_info(list.name, 'main') AS part WHERE list.\"unique\"",
      {table.name}, [&](const sqlite_api::Statement& row) {
        names.insert(row.text(0));
        are_all =
            are_all || row.integer(1) != 0 || std::ranges::count(table.fields, row.view(0)) == 0;
      }));
  if (are_all) names.insert(table.fields.begin(), table.fields.end());
  return names;
}

// By its key where that can be had, which also holds in a copy with other rowids.
std::string address_of(const Table& table, const TableRow& row) {
  const std::vector<std::string_view> fields = split(row.line, '\t');
  std::vector<std::string> key;
  for (const std::size_t at : table.key_places()) key.push_back(literal_for(fields.at(at)));
  if (!key.empty() && std::ranges::count(key, "NULL") == 0) return table.key_equals(key);
  return fmt::format("{} = {}", table.rowid, row.rowid.value_or(0));
}

// Nothing if the row must be deleted and inserted again, since another may have its new values yet.
std::optional<std::string> assignments(const Table& table, const TableRow* before,
                                       const TableRow* after, const std::set<std::string>& unique) {
  if (before == nullptr || after == nullptr) return std::nullopt;
  const std::vector<std::string_view> old_fields = split(before->line, '\t');
  std::string room;
  const std::vector<std::string_view> brief = split(rows::abridged(after->line, room), '\t');
  const std::vector<std::string_view> new_fields = split(after->line, '\t');
  std::vector<std::string> cells;
  for (std::size_t at = 0; at < new_fields.size(); ++at) {
    if (old_fields.at(at) == new_fields[at] || old_fields[at] == brief[at]) continue;
    if (unique.contains(table.fields[at])) return std::nullopt;
    cells.push_back(kDialect.quote(table.fields[at]) + " = " + literal_for(new_fields[at]));
  }
  return join(cells, ", ");
}

}  // namespace

Result<void> write_insert(const Table& table, const TableRow& row, const ByteSink& sink) {
  std::vector<std::string> values;
  if (table.has_hidden_rowid()) values.push_back(row.rowid ? std::to_string(*row.rowid) : "NULL");
  for (const std::string_view field : split(row.line, '\t')) values.push_back(literal_for(field));
  return sink(fmt::format("INSERT INTO {} VALUES ({});\n", into_clause(table), join(values, ", ")));
}

Result<void> write_row_changes(const Table& before, const Table& after, const Ranges& ranges,
                               const ByteSink& sink, const Context& context) {
  const std::set<std::string> unique = TRY(unique_fields(before));
  const std::string name = kDialect.quote(after.name);
  bool has_inserts = false;
  const auto delete_or_update = [&](const TableRow* old_row,
                                    const TableRow* new_row) -> Result<void> {
    if (const auto cells = assignments(after, old_row, new_row, unique)) {
      return sink(
          fmt::format("UPDATE {} SET {} WHERE {};\n", name, *cells, address_of(before, *old_row)));
    }
    has_inserts = has_inserts || new_row != nullptr;
    if (old_row == nullptr) return {};
    return sink(fmt::format("DELETE FROM {} WHERE {};\n", name, address_of(before, *old_row)));
  };
  const auto insert = [&](const TableRow* old_row, const TableRow* new_row) -> Result<void> {
    if (new_row == nullptr || assignments(after, old_row, new_row, unique)) return {};
    return write_insert(after, *new_row, sink);
  };
  TRY(for_each_difference(before, after, ranges, delete_or_update, context));
  return has_inserts ? for_each_difference(before, after, ranges, insert, context) : Result<void>();
}

}  // namespace agents::engines::sqlite
