// The row diff on a server, judged by what the engine's own client reads before and after.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "support/history.hpp"

namespace agents::test {
namespace {

// A cell is "null", or "x" and its text in hex.
using ClientRow = std::map<std::string, std::string>;
using SpelledChanges = std::multiset<std::string>;

std::string client_cell(const Value& value) {
  if (std::holds_alternative<Null>(value)) return "null";
  const auto* bytes = std::get_if<Bytes>(&value);
  return "x" + to_hex(bytes != nullptr ? bytes->data : to_text(value));
}

std::string spell_row(const std::string& mark, const ClientRow& row) {
  std::string text = mark;
  for (const auto& [column, cell] : row) text += fmt::format(" {}={}", column, cell);
  return text;
}

struct JudgedTable {
  std::string name;
  std::vector<std::string> key;
  std::vector<std::string> columns = {"id", "tag", "note", "price", "raw"};
  std::vector<ClientRow> rows;
};

constexpr std::string_view kAddedDefault = "x37";

// The rows that the other side lacks, copy for copy.
std::vector<ClientRow> rows_beyond(std::vector<ClientRow> ours, std::vector<ClientRow> theirs) {
  std::ranges::sort(ours);
  std::ranges::sort(theirs);
  std::vector<ClientRow> unmatched;
  std::ranges::set_difference(ours, theirs, std::back_inserter(unmatched));
  return unmatched;
}

// What the manual promises, for the columns of the new version.
SpelledChanges promised_changes(const JudgedTable& before, const JudgedTable& after) {
  const auto project = [](const ClientRow& row, const std::vector<std::string>& columns) {
    ClientRow part;
    for (const std::string& column : columns) {
      part[column] = row.contains(column) ? row.at(column) : kAddedDefault;
    }
    return part;
  };
  const auto is_old = [&](const std::string& name) {
    return std::ranges::count(before.columns, name) > 0;
  };
  std::vector<ClientRow> old_rows;
  old_rows.reserve(before.rows.size());
  for (const ClientRow& row : before.rows) old_rows.push_back(project(row, after.columns));
  std::multimap<ClientRow, ClientRow> gone;
  for (const ClientRow& row : rows_beyond(old_rows, after.rows)) {
    gone.emplace(project(row, after.key), row);
  }
  SpelledChanges changes;
  for (const ClientRow& row : rows_beyond(after.rows, old_rows)) {
    const auto old = after.key.empty() ? gone.end() : gone.find(project(row, after.key));
    if (old == gone.end()) {
      changes.insert(spell_row("+", row));
      continue;
    }
    ClientRow cells = old->first;
    for (const auto& [column, cell] : old->second) {
      if (cell != row.at(column))
        cells[column] = (is_old(column) ? cell : "null") + ">" + row.at(column);
    }
    changes.insert(spell_row("~", cells));
    gone.erase(old);
  }
  for (auto& [key, row] : gone) {
    std::erase_if(row, [&](const auto& cell) { return !is_old(cell.first); });
    changes.insert(spell_row("-", row));
  }
  return changes;
}

SpelledChanges reported_changes(const TableChange& table, const std::vector<std::string>& columns) {
  SpelledChanges changes;
  std::map<ChangeKind, std::uint64_t> counts;
  for (const auto& [kind, key, cells] : table.rows) {
    ++counts[kind];
    ClientRow row;
    for (const Cell& cell : key) row[cell.column] = client_cell(cell.value);
    for (const auto& [column, before, after] : cells) {
      if (std::ranges::count(columns, column) == 0) continue;
      row[column] = kind == ChangeKind::kModified
                        ? client_cell(before) + ">" + client_cell(after)
                        : client_cell(kind == ChangeKind::kAdded ? after : before);
    }
    const char* mark = kind == ChangeKind::kAdded ? "+" : "-";
    changes.insert(spell_row(kind == ChangeKind::kModified ? "~" : mark, row));
  }
  EXPECT_EQ(table.inserted, counts[ChangeKind::kAdded]);
  EXPECT_EQ(table.deleted, counts[ChangeKind::kRemoved]);
  EXPECT_EQ(table.updated, counts[ChangeKind::kModified]);
  return changes;
}

class JudgedRowDiff : public WorldTest, public testing::WithParamInterface<unsigned> {
 protected:
  explicit JudgedRowDiff(const std::string& engine)
      : postgres_(engine == "postgres"), database_(make_database(engine, *this, "rows")) {
    std::string script =
        "CREATE TABLE numbers (i INTEGER PRIMARY KEY); INSERT INTO numbers VALUES (0)";
    for (int i = 1; i < kRows; ++i) script += fmt::format(", ({})", i);
    for (const JudgedTable& table : tables_) {
      script += fmt::format(
          ";CREATE TABLE {} (id BIGINT, tag VARCHAR(9), note TEXT, price DECIMAL(9, 2), raw {}{});"
          "INSERT INTO {} SELECT i % {}, 'k', repeat('x', 300), i % 5, NULL FROM numbers",
          table.name, postgres_ ? "BYTEA" : "BLOB",
          table.key.empty() ? "" : ", PRIMARY KEY (" + join(table.key, ", ") + ")", table.name,
          table.key.empty() ? kRows / 4 : kRows);
    }
    database_->sql(script);
    must(workspace().add_resource({.type = engine, .name = "it", .fields = database_->fields()}));
  }

  void check_random_changes() {
    std::size_t seen = 0;
    read_rows();
    for (int round = 0; round < 3; ++round) {
      const std::string id = checkpoint("it");
      const std::vector<JudgedTable> before = tables_;
      std::string script;
      for (JudgedTable& table : tables_) {
        if (dice_.one_in(3)) script += change_columns(table) + ";\n";
        for (std::size_t left = dice_.below(4); left > 0; --left)
          script += change_rows(table) + ";\n";
      }
      SCOPED_TRACE(script);
      database_->sql(script);
      read_rows();
      const DatabaseChanges changes =
          must(workspace().diff(id, {}, {.limits = {.max_rows = 100'000}}))
              .resources.at(0)
              .database;
      for (std::size_t i = 0; i < tables_.size(); ++i)
        seen += judge(before[i], tables_[i], changes);
    }
    EXPECT_GT(seen, 0);
  }

 private:
  static constexpr int kRows = 600;  // Enough for several pieces.

  static std::size_t judge(const JudgedTable& before, const JudgedTable& after,
                           const DatabaseChanges& changes) {
    const auto found = std::ranges::find(changes.tables, after.name, &TableChange::name);
    const SpelledChanges promised = promised_changes(before, after);
    EXPECT_EQ(
        reported_changes(found == changes.tables.end() ? TableChange() : *found, after.columns),
        promised)
        << after.name;
    if (after.columns.size() < before.columns.size()) {
      const std::string& dropped = before.columns.back();
      const auto values = std::ranges::count_if(
          before.rows, [&](const ClientRow& row) { return row.at(dropped) != "null"; });
      EXPECT_THAT(
          changes.objects,
          Contains(testing::Field(
              &ObjectChange::details,
              Contains(fmt::format("column {} dropped, with {}", dropped,
                                   count_of(static_cast<std::uint64_t>(values), "value"))))));
    }
    return promised.size();
  }

  [[nodiscard]] std::string in_hex(const std::string& column) const {
    if (!postgres_) return fmt::format("lower(hex(CAST({} AS BINARY)))", column);
    return fmt::format("encode({}, 'hex')",
                       column == "raw" ? column : "convert_to(" + column + "::text, 'UTF8')");
  }

  void read_rows() {
    for (JudgedTable& table : tables_) {
      std::vector<std::string> cells;
      cells.reserve(table.columns.size());
      for (const std::string& column : table.columns) {
        cells.push_back(fmt::format("CASE WHEN {} IS NULL THEN 'null' ELSE concat('x', {}) END",
                                    column, in_hex(column)));
      }
      const std::string text =
          database_->sql("SELECT " + join(cells, ", ") + " FROM " + table.name);
      table.rows.clear();
      for (const std::string_view line : split(text, '\n')) {
        if (line.empty()) continue;
        ClientRow& row = table.rows.emplace_back();
        for (const std::string_view cell : split(line, '|'))
          row.emplace(table.columns.at(row.size()), cell);
      }
    }
  }

  std::string change_columns(JudgedTable& table) {
    if (table.columns.size() > 4 && dice_.one_in(2)) {
      const std::string dropped = table.columns.back();
      table.columns.pop_back();
      return fmt::format("ALTER TABLE {} DROP COLUMN {}", table.name, dropped);
    }
    table.columns.push_back(fmt::format("added{}", ++added_));
    return fmt::format("ALTER TABLE {} ADD {} INTEGER DEFAULT 7", table.name, table.columns.back());
  }

  std::string value_for(const std::string& column) {
    if (dice_.one_in(5)) return "NULL";
    if (column != "note" && column != "raw") return dice_.one_of({"0", "7", "-1", "id % 3"});
    const std::string hex = to_hex(dice_.one_of({"", " ", "a", "A", "a ", "é😀", "NULL", "\\N",
                                                 "\\", "a\tb\nc\r", "\\."})) +
                            (column == "raw" ? dice_.one_of({"", "00", "ff"}) : "");
    if (!postgres_) return fmt::format("x'{}'", hex);
    const std::string bytes = fmt::format("decode('{}', 'hex')", hex);
    return column == "raw" ? bytes : "convert_from(" + bytes + ", 'UTF8')";
  }

  std::string change_rows(const JudgedTable& table) {
    const std::size_t low = dice_.below(table.key.empty() ? kRows / 4 : kRows);
    const std::string some = dice_.one_in(3)
                                 ? fmt::format("id % 37 = {}", low % 37)
                                 : fmt::format("id BETWEEN {} AND {}", low, low + dice_.below(120));
    const std::string column = table.columns[2 + dice_.below(table.columns.size() - 2)];
    const std::string update =
        fmt::format("UPDATE {} SET {} = {} WHERE {}", table.name, column, value_for(column), some);
    fresh_keys_ *= 2;  // Each is beyond any sum of the earlier ones.
    return dice_.one_of(
        {update, update, update, fmt::format("DELETE FROM {} WHERE {}", table.name, some),
         fmt::format("UPDATE {} SET id = id + {} WHERE {}", table.name, fresh_keys_, some),
         fmt::format("UPDATE {} SET tag = upper(tag) WHERE {}", table.name, some),
         fmt::format(
             "INSERT INTO {0} (id, tag, note, price) SELECT id + {1}, tag, note, price FROM {0} "
             "WHERE {2}",
             table.name, table.key.empty() ? 0 : fresh_keys_, some),
         fmt::format("{} {}", postgres_ ? "VACUUM FULL" : "OPTIMIZE TABLE", table.name)});
  }

  bool postgres_;
  std::unique_ptr<Database> database_;
  Dice dice_{GetParam()};
  std::vector<JudgedTable> tables_ = {{"keyed", {"id"}}, {"paired", {"tag", "id"}}, {"loose", {}}};
  std::int64_t fresh_keys_ = kRows;
  int added_ = 0;
};

class PostgresRowDiff : public JudgedRowDiff {
 protected:
  PostgresRowDiff() : JudgedRowDiff("postgres") {}
};

class MysqlRowDiff : public JudgedRowDiff {
 protected:
  MysqlRowDiff() : JudgedRowDiff("mysql") {}
};

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresRowDiff, testing::ValuesIn(history_seeds(3)));
INSTANTIATE_TEST_SUITE_P(Seeds, MysqlRowDiff, testing::ValuesIn(history_seeds(3)));

TEST_P(PostgresRowDiff, AgreesWithTheClientOnEveryCell) {
  check_random_changes();
}

TEST_P(MysqlRowDiff, AgreesWithTheClientOnEveryCell) {
  check_random_changes();
}

}  // namespace
}  // namespace agents::test
