#include "engines/sqlite/checkpoint/stored_table.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/tables.hpp"
#include "rows/dropped_column.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::sqlite {
namespace {

using Presence = rows::RowShape::Presence;

const ColumnInfo* find_column(const TableInfo& table, std::string_view name) {
  const auto found = std::ranges::find_if(
      table.columns, [&](const auto& column) { return equals_ignoring_case(column.name, name); });
  return found == table.columns.end() ? nullptr : &*found;
}

std::string rowid_name(const StoredTable& table, const TableInfo& info) {
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    if (table.has_rowid && find_column(info, name) == nullptr) return name;
  }
  return "";
}

// The value that ADD COLUMN gives to existing rows, as a literal. A scratch table works it out,
// because the column's type can convert its default.
std::string filler_for(const ColumnInfo& column) {
  const auto evaluate = [&](const std::string& expression) -> Result<std::string> {
    const auto scratch = TRY(sqlite_api::Database::open(":memory:", SQLITE_OPEN_READWRITE));
    TRY(scratch.run(fmt::format("CREATE TABLE t (c {} DEFAULT ({}))",
                                column.type.empty() ? "" : kDialect.quote(column.type),
                                expression)));
    TRY(scratch.run("INSERT INTO t DEFAULT VALUES"));
    return scratch.text("SELECT quote(c) FROM t");
  };
  return column.default_value ? evaluate(*column.default_value).value_or("NULL") : "NULL";
}

Result<std::vector<std::string>> sample(const StoredTable& table, const ColumnInfo& column) {
  std::vector<std::string> values;
  TRY(table.database->for_each(fmt::format("SELECT quote({}) FROM {} NOT INDEXED LIMIT 32",
                                           kDialect.quote(column.name), table.sql_name()),
                               {}, [&](const auto& row) { values.push_back(row.text(0)); }));
  return values;
}

class Projector {
 public:
  Projector(const StoredTable& before, TableInfo old_info, const StoredTable& after,
            TableInfo new_info)
      : before_(before), after_(after), old_(std::move(old_info)), new_(std::move(new_info)) {}

  Result<Projection> run(std::size_t max_values) {
    result_.before.rowid = rowid_name(before_, old_);
    result_.after.rowid = rowid_name(after_, new_);
    TableInfo renamed = old_;  // The old columns under their new names.
    for (std::size_t i = 0; i < std::min(old_.columns.size(), new_.columns.size()); ++i) {
      if (!TRY(was_renamed(old_.columns[i], new_.columns[i]))) continue;
      renamed.columns[i].name = new_.columns[i].name;
      result_.details.push_back(
          fmt::format("column {} renamed to {}", old_.columns[i].name, new_.columns[i].name));
    }
    for (std::string& detail : sql::describe_column_changes(renamed.columns, new_.columns)) {
      result_.details.push_back(std::move(detail));
    }
    add_new_columns(renamed);
    TRY(add_dropped_columns(renamed, max_values));
    choose_key(renamed);
    return std::move(result_);
  }

 private:
  // A rename leaves no trace, so this judges by place, type and the first values. A wrong guess
  // costs only the wording: the values are compared either way.
  Result<bool> was_renamed(const ColumnInfo& from, const ColumnInfo& to) const {
    if (find_column(new_, from.name) != nullptr || find_column(old_, to.name) != nullptr ||
        from.type != to.type || from.generated || to.generated) {
      return false;
    }
    const auto old_values = TRY(sample(before_, from));
    const auto new_values = TRY(sample(after_, to));
    const auto kept = std::ranges::count_if(old_values, [&](const std::string& value) {
      return std::ranges::find(new_values, value) != new_values.end();
    });
    return static_cast<std::size_t>(kept) * 2 >= old_values.size();
  }

  void add(const std::string& name, Presence presence, std::string before, std::string after) {
    result_.shape.columns.push_back({name, presence});
    result_.before.expressions.push_back(std::move(before));
    result_.after.expressions.push_back(std::move(after));
  }

  void add_new_columns(const TableInfo& renamed) {
    for (const ColumnInfo& column : new_.columns) {
      const ColumnInfo* old = find_column(renamed, column.name);
      if (column.generated && (old == nullptr || old->generated)) continue;
      if (old == nullptr) {
        add(column.name, Presence::kAdded, filler_for(column), kDialect.quote(column.name));
        continue;
      }
      const auto at = static_cast<std::size_t>(old - renamed.columns.data());
      add(column.name, Presence::kBoth, kDialect.quote(old_.columns[at].name),
          kDialect.quote(column.name));
    }
  }

  Result<void> add_dropped_columns(const TableInfo& renamed, std::size_t max_values) {
    for (const ColumnInfo& column : renamed.columns) {
      if (column.generated || find_column(new_, column.name) != nullptr) continue;
      add(column.name, Presence::kDropped, kDialect.quote(column.name), "NULL");
      rows::describe_values(TRY(read_dropped(column.name, max_values)), result_.details);
    }
    return {};
  }

  Result<rows::DroppedColumn> read_dropped(const std::string& name, std::size_t max_values) const {
    rows::DroppedColumn column{name, old_.primary_key};
    std::erase(column.key, name);
    const std::string value = kDialect.quote(name);
    const std::string rows =
        fmt::format("FROM {} NOT INDEXED WHERE {} IS NOT NULL", before_.sql_name(), value);
    column.values =
        static_cast<std::uint64_t>(TRY(before_.database->integer("SELECT count(*) " + rows)));
    std::string cells;
    for (const std::string& part : column.key) cells += kDialect.quote(part) + ", ";
    TRY(before_.database->for_each(fmt::format("SELECT {}{} {} LIMIT ?", cells, value, rows),
                                   {sqlite_api::integer(max_values)},
                                   [&](const sqlite_api::Statement& row) {
                                     read_row(row, 0, column.first_rows.emplace_back());
                                   }));
    return column;
  }

  // The new table's key if both sides have its columns, else the old one's.
  void choose_key(const TableInfo& renamed) {
    const auto& columns = result_.shape.columns;
    for (const auto* names : {&new_.primary_key, &old_.primary_key}) {
      std::vector<std::size_t> key;
      for (const std::string& name : *names) {
        const auto found = std::ranges::find(columns, name, &rows::RowShape::Column::name);
        if (found == columns.end() || found->presence != Presence::kBoth) break;
        key.push_back(static_cast<std::size_t>(found - columns.begin()));
      }
      if (key.empty() || key.size() != names->size()) continue;
      const std::string& first = columns[key.front()].name;
      result_.key_is_rowid = key.size() == 1 && find_column(renamed, first)->auto_increment &&
                             find_column(new_, first)->auto_increment;
      result_.shape.key = std::move(key);
      return;
    }
  }

  const StoredTable& before_;
  const StoredTable& after_;
  TableInfo old_;
  TableInfo new_;
  Projection result_;
};

}  // namespace

std::string StoredTable::sql_name() const {
  return "main." + kDialect.quote(name);
}

Result<std::vector<StoredTable>> stored_tables(const sqlite_api::Database& database) {
  using enum StoredTable::Kind;
  std::vector<StoredTable> tables;
  TRY(database.for_each(
      "SELECT s.name, s.sql, s.rootpage, l.type, l.wr FROM pragma_table_list AS l"
      " JOIN sqlite_schema AS s ON s.name = l.name AND s.type = 'table' WHERE l.schema = 'main'",
      {}, [&](const sqlite_api::Statement& row) {
        StoredTable table{.database = &database,
                          .name = row.text(0),
                          .definition = row.text(1),
                          .has_rowid = row.integer(4) == 0,
                          .root = static_cast<PageNumber>(row.integer(2))};
        if (row.view(3) == "virtual") table.kind = kVirtual;
        if (row.view(3) == "shadow") table.kind = kShadow;
        if (table.name.starts_with("sqlite_")) table.kind = kInternal;
        tables.push_back(std::move(table));
      }));
  std::ranges::sort(tables, {}, &StoredTable::name);
  return tables;
}

Result<Projection> project(const StoredTable& before, const StoredTable& after,
                           std::size_t max_values) {
  TableInfo old_info = TRY(describe_columns(*before.database, before.name));
  TableInfo new_info = TRY(describe_columns(*after.database, after.name));
  return Projector(before, std::move(old_info), after, std::move(new_info)).run(max_values);
}

}  // namespace agents::engines::sqlite
