// Random DDL and DML from another process. The diff and the rollback are judged by DuckDB's export.

#include "support/history.hpp"

#include <fmt/core.h>

#include <map>
#include <regex>

#include "base/text.hpp"
#include "engines/duckdb/shop.hpp"

namespace agents::test {
namespace {

// {0} and {1} are tables, {2} is a small number. Not each fits every state.
constexpr std::array kStatements = {
    "CREATE TABLE {0} (id INTEGER PRIMARY KEY, a TEXT, b DOUBLE, c INTEGER[])",
    "CREATE TABLE {0} (id INTEGER DEFAULT nextval('ids'), a TEXT, b DOUBLE, c INTEGER[])",
    "CREATE TABLE {0} (id INTEGER REFERENCES {1} (id), a TEXT, b DOUBLE, c INTEGER[])",
    "CREATE TABLE {0} AS FROM {1}",
    "INSERT INTO {0} (id, a, b, c) SELECT i + {2} * 50, md5(i::TEXT), i / 7, [i] FROM range(50) "
    "r(i)",
    "INSERT INTO {0} (id, a, b, c) SELECT i + {2} * 9000, repeat('x', i % 9), 1, [] FROM "
    "range(3000) r(i)",
    "INSERT INTO {0} (a) VALUES (repeat('long', 2000 * {2})), (NULL), (NULL)",
    "INSERT INTO {0} FROM {1} LIMIT {2}",
    "UPDATE {0} SET a = 'v{2}' WHERE id % 11 = {2}",
    "UPDATE {0} SET b = nullif({2}, 3) WHERE id % 7 = 1",
    "UPDATE {0} SET c = [{2}, NULL] WHERE id % 13 = {2}",
    "UPDATE {0} SET id = id + 100000 WHERE id % 17 = {2}",
    "DELETE FROM {0} WHERE id % 10 = {2}",
    "TRUNCATE {0}",
    "DROP TABLE {0}",
    "ALTER TABLE {0} ADD COLUMN extra{2} DECIMAL(9, 2) DEFAULT {2}",
    "ALTER TABLE {0} DROP COLUMN extra{2}",
    "ALTER TABLE {0} ALTER b TYPE DOUBLE USING id",
    "ALTER TABLE {0} RENAME TO {1}",
    "CREATE INDEX i{2} ON {0} (a)",
    "DROP INDEX i{2}",
    "CREATE OR REPLACE VIEW v AS SELECT id + {2} FROM {0}",
    "CREATE OR REPLACE MACRO m(x := {2}) AS x",
    "CREATE TYPE e{2} AS ENUM ('a', 'b')",
    "COMMENT ON TABLE {0} IS 'note {2}'",
    "UPDATE {0} SET a = chr(233) || '\"' || chr(9), b = 'nan' WHERE id % 19 = {2}",
    "CHECKPOINT"};

// How many copies of each row each table of a dump has, by the table's name.
std::map<std::string, std::map<std::string_view, int>> rows_in(std::string_view dump) {
  std::map<std::string, std::map<std::string_view, int>> tables;
  std::string file;
  for (const std::string_view line : split(dump, '\n')) {
    if (line.starts_with("== ")) {
      file = line.substr(3);
    } else if (file.ends_with(".csv") && !line.empty()) {
      ++tables[replace_all(replace_all(file, ".csv", ""), "s_", "s.")][line];
    }
  }
  return tables;
}

class DuckdbHistory : public DuckdbShop, public testing::WithParamInterface<unsigned> {
 protected:
  // DuckDB may refuse a statement that does not fit, but must not fail in any other way.
  std::string change_at_random(int statements) {
    const std::vector<std::string> tables = {"ta", "tb", "s.ta"};
    std::string script = dice.one_in(2) ? "PRAGMA disable_checkpoint_on_shutdown;\n" : "";
    for (int i = 0; i < statements; ++i) {
      const std::string_view statement = kStatements.at(dice.below(kStatements.size()));
      const std::string table = dice.one_of(tables);
      const std::string other = dice.one_of(tables);
      script += fmt::format(fmt::runtime(statement), table, other, dice.below(5)) + ";\n";
      // DuckDB fails to replay some of these from a WAL.
      if (statement.starts_with("ALTER") || statement.starts_with("CREATE INDEX")) {
        script += "CHECKPOINT;\n";
      }
    }
    put("../random.sql", script);
    const Finished finished = run(shop->client() + " <../random.sql");
    const std::regex refusal("(Binder|Catalog|Constraint|Conversion|Dependency|Parser) Error");
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(std::regex_replace(finished.err, refusal, ""), Not(HasSubstr(" Error")));
    return script;
  }

  // The same, and holds the diff's counts to the export.
  std::string change_and_count() {
    const std::string id = checkpoint("shop");
    const std::string before = shop->dump();
    const std::string script = change_at_random(15);
    expect_counts(before, shop->dump(), changes_since(id).database);
    return script;
  }

  // For each table that kept its definition.
  static void expect_counts(const std::string& before, const std::string& after,
                            const DatabaseChanges& changes) {
    auto new_tables = rows_in(after);
    for (auto& [table, unmatched] : rows_in(before)) {
      if (std::ranges::count(changes.objects, table, &ObjectChange::name) > 0) continue;
      for (const auto& [row, copies] : new_tables[table]) unmatched[row] -= copies;
      int gone = 0;
      int come = 0;
      for (const auto& [row, copies] : unmatched) (copies > 0 ? gone : come) += std::abs(copies);
      const auto found = std::ranges::find(changes.tables, table, &TableChange::name);
      const TableChange rows = found == changes.tables.end() ? TableChange() : *found;
      EXPECT_EQ(rows.deleted + rows.updated, gone) << table;
      EXPECT_EQ(rows.inserted + rows.updated, come) << table;
    }
  }

  Dice dice{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Seeds, DuckdbHistory, testing::ValuesIn(history_seeds(3)));

TEST_P(DuckdbHistory, EveryCheckpointDiffsAndReturnsExactly) {
  change("CREATE SCHEMA s");
  SCOPED_TRACE(change_at_random(60));
  const auto step = [&] { return dice.one_in(2) ? change_and_count() : change_at_random(15); };
  check_history(*this, *shop, {.resource = "shop/db", .step = step, .steps = 4}, dice);

  SCOPED_TRACE(change_at_random(15));
  const std::string id = checkpoint("shop");
  change("CREATE TABLE gone AS FROM range(9); DROP TABLE gone; CHECKPOINT");
  EXPECT_TRUE(changes_since(id).empty()) << run("agents diff " + id).out;
}

}  // namespace
}  // namespace agents::test
