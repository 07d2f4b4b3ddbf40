#include "engines/sqlite/merge/table.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/table_text.hpp"
#include "engines/sqlite/schema/metadata.hpp"
#include "rows/long_values.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::sqlite {
namespace {

Result<void> read_columns(Table& table) {
  const bool is_virtual = table.kind == StoredTable::Kind::kVirtual;
  const TableText text = is_virtual ? TableText() : TableText::parse(table.definition);
  for (const sql::Token& option : sql::tokenize(text.tail, kDialect)) {
    table.is_strict = table.is_strict || option.is("STRICT");
  }
  return table.database->for_each(
      "SELECT name, type, hidden = 0, dflt_value, pk > 0 AND NOT \"notnull\""
      " FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1 ORDER BY cid",
      {table.name}, [&](const sqlite_api::Statement& row) {
        const std::size_t at = table.shape.columns.size();
        table.shape.columns.push_back(
            {.name = row.text(0),
             .type = row.text(1),
             .definition = at < text.columns.size() ? constraints_in(text.columns[at]) : "",
             .stored = row.integer(2) != 0});
        if (!row.is_null(3)) table.defaults[row.text(0)] = row.text(3);
        if (row.integer(4) != 0) table.shape.key_may_be_null = true;
      });
}

std::string name_of_rowid(const Table& table) {
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    const auto takes_it = [&](const auto& each) { return equals_ignoring_case(each.name, name); };
    if (table.has_rowid && std::ranges::none_of(table.shape.columns, takes_it)) return name;
  }
  return "";
}

Result<void> read_key(Table& table) {
  TRY(table.database->for_each(
      "SELECT part.name, part.coll FROM pragma_index_list(?, 'main') AS list,"
      " pragma_index_xinfo(list.name, 'main') AS part"
      " WHERE list.origin = 'pk' AND part.key ORDER BY part.seqno",
      {table.name}, [&](const sqlite_api::Statement& row) {
        table.shape.key.push_back(row.text(0));
        table.key_collations.push_back(row.text(1));
      }));
  if (!table.shape.key.empty()) return {};
  table.shape.key = TRY(read_primary_key(*table.database, "main", table.name));
  table.key_is_rowid = !table.shape.key.empty();
  table.shape.key_may_be_null = false;
  if (table.key_is_rowid) table.rowid = table.shape.key.front();
  return {};
}

// An R*Tree's first column is its rowid, and its storage says so.
Result<void> give_virtual_key(Table& table) {
  const bool is_rtree =
      TRY(table.database->integer(
          "SELECT count(*) FROM pragma_table_list(? || '_node') WHERE type = 'shadow'",
          {table.name})) > 0;
  auto& columns = table.shape.columns;
  if (!is_rtree) columns.insert(columns.begin(), {.name = table.rowid});
  table.rowid = columns.front().name;
  table.shape.key = {table.rowid};
  table.key_is_rowid = true;
  return {};
}

}  // namespace

Result<Table> Table::describe(const StoredTable& stored) {
  Table table{stored};
  table.text = TRY(text_type_of(*stored.database));
  TRY(read_columns(table));
  table.rowid = name_of_rowid(table);
  TRY(table.kind == Kind::kVirtual ? give_virtual_key(table) : read_key(table));
  for (const rows::ColumnShape& column : table.shape.columns) {
    if (column.stored) table.fields.push_back(column.name);
  }
  return table;
}

std::vector<std::size_t> Table::key_places() const {
  std::vector<std::size_t> places;
  places.reserve(shape.key.size());
  for (const std::string& column : shape.key) {
    places.push_back(static_cast<std::size_t>(std::ranges::find(fields, column) - fields.begin()));
  }
  return places;
}

std::vector<Cell> Table::key_of(std::string_view line) const {
  const std::vector<std::string_view> values = split(line, '\t');
  std::vector<Cell> cells;
  for (const std::size_t at : key_places()) cells.push_back({fields[at], value_in(values.at(at))});
  for (std::size_t at = 0; shape.key.empty() && at < fields.size(); ++at) {
    cells.push_back({fields[at], value_in(values.at(at))});
  }
  return cells;
}

// The key's collation can differ from that of its column.
std::string Table::key_equals(const std::vector<std::string>& values) const {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < values.size(); ++at) {
    parts.push_back(kDialect.quote(shape.key.at(at)) + " = " + values[at]);
    if (at < key_collations.size() && contains(to_upper(definition), "COLLATE")) {
      parts.back() += " COLLATE " + kDialect.quote(key_collations[at]);
    }
  }
  return join(parts, " AND ");
}

std::string quoted_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + kDialect.quote(name);
  return list;
}

Result<RowCursor> RowCursor::open(const Table& table, Ranges ranges, const std::string& condition) {
  const std::string rowid = table.rowid.empty() ? "NULL" : kDialect.quote(table.rowid);
  const bool seeks = !table.rowid.empty() && table.root != 0;
  if (!ranges.empty() && !seeks) ranges = all_rowids();
  const bool can_resume = seeks && condition.empty();
  std::string query = fmt::format(
      "SELECT {}, {} FROM {} {} WHERE {}", rowid, quoted_list(table.fields), table.sql_name(),
      condition.empty() ? "NOT INDEXED" : "",
      ranges == all_rowids() && !can_resume ? "?1 <= ?2" : rowid + " BETWEEN ?1 AND ?2");
  if (!condition.empty()) {
    query += " AND (" + condition + "\n)";
  } else if (!table.rowid.empty()) {
    query += " ORDER BY 1";
  }
  return RowCursor(TRY(table.database->prepare(query)), std::move(ranges), table.text, can_resume);
}

Result<bool> RowCursor::next(TableRow& row) {
  while (!is_in_range_ || !TRY(statement_.step())) {
    is_in_range_ = started_ < ranges_.size();
    if (!is_in_range_) return false;
    const RowidRange& range = ranges_[started_++];
    TRY(statement_.bind({range.first, range.last}));
  }
  row.rowid = statement_.is_null(0) ? std::nullopt : std::optional(statement_.integer(0));
  read_fields(statement_, 1, text_, row.line);
  // SQLite lets go of its own copy of a long row only at a reset.
  if (can_resume_ && row.rowid && row.line.size() >= rows::kLongValueBytes) {
    statement_.reset();
    is_in_range_ = false;
    if (*row.rowid < ranges_[started_ - 1].last) ranges_[--started_].first = *row.rowid + 1;
  }
  return true;
}

Result<void> for_each_row(const Table& table, const Ranges& ranges, const RowVisitor& visit,
                          const std::string& condition) {
  RowCursor cursor = TRY(RowCursor::open(table, ranges, condition));
  for (TableRow row; TRY(cursor.next(row));) TRY(visit(row));
  return {};
}

}  // namespace agents::engines::sqlite
