#include "support/history.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace agents::test {
namespace {

// Statements that work in any state. Each of the tables t0 to t2 has the columns k, a and b.
class SqliteSteps {
 public:
  SqliteSteps(const Database& database, Dice& dice) : database_(database), dice_(dice) {}

  std::string first() {
    return fmt::format(
        "PRAGMA encoding = '{}'; {} PRAGMA journal_mode = {};"
        "CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, note); INSERT INTO log DEFAULT "
        "VALUES;"
        "CREATE VIRTUAL TABLE words USING fts5(body); CREATE VIRTUAL TABLE boxes USING rtree(id, "
        "x, y);",
        dice_.one_of({"UTF-8", "UTF-16le", "UTF-16be"}), layout(), journal_mode());
  }

  std::string next() {
    const std::string table = "t" + dice_.number_below(3);
    std::string script = dice_.one_in(3) ? ".dbconfig no_ckpt_on_close on\n" : "";
    script += fmt::format("CREATE TABLE IF NOT EXISTS {} {};\n", table, shape());
    for (std::size_t left = dice_.below(3); left > 0; --left) script += change_rows(table) + ";\n";
    if (dice_.one_in(2)) script += change_schema(table) + ";\n";
    // A dump lists objects in their stored order, so upkeep never comes without a real change.
    if (dice_.one_in(3)) script += upkeep() + "; INSERT INTO log DEFAULT VALUES;\n";
    return script;
  }

 private:
  std::string layout() {
    const std::string size = dice_.one_of({"512", "1024", "4096", "32768", "65536"});
    return fmt::format("PRAGMA page_size = {}; PRAGMA auto_vacuum = {};", size, dice_.below(3));
  }

  std::string journal_mode() {
    return dice_.one_of({"delete", "persist", "truncate", "wal", "wal"});
  }

  std::string shape() {
    return dice_.one_of({"(k INTEGER PRIMARY KEY, a, b REAL)", "(k, a TEXT COLLATE NOCASE, b)",
                         "(k INTEGER PRIMARY KEY AUTOINCREMENT, a BLOB, b)",
                         "(k INT UNIQUE, a, b, g AS (k + 1) STORED, v AS (typeof(a)))",
                         "(k INT, a, b NUMERIC, PRIMARY KEY (k DESC)) WITHOUT ROWID"});
  }

  std::string value() {
    return dice_.one_of({"NULL", "2", "2.0", "'2'", "x'32'", "''", "'é😀'", "'A'", "'a'", "1e308",
                         "-9223372036854775808", "char(10, 39)",
                         "printf('%.*c', k % 9 * 300, 'x')"});
  }

  std::string change_rows(const std::string& table) {
    const std::size_t low = dice_.below(400);
    const std::size_t high = low + dice_.below(dice_.one_in(2) ? 3 : 300);
    const std::string some = fmt::format("k BETWEEN {} AND {}", low, high);
    const std::string keys =
        fmt::format("(SELECT value AS k FROM generate_series({}, {}))", low, high);
    const std::string a = value();
    const std::string b = value();
    return dice_.one_of(
        {fmt::format("REPLACE INTO {} (k, a, b) SELECT k, {}, {} FROM {}", table, a, b, keys),
         fmt::format("REPLACE INTO {} (k, a) SELECT k, {} FROM {}", table, a, keys),
         fmt::format("UPDATE {} SET a = {} WHERE {}", table, a, some),
         fmt::format("UPDATE OR IGNORE {} SET k = -k, b = {} WHERE {}", table, b, some),
         fmt::format("DELETE FROM {} WHERE {}", table, some),
         fmt::format("REPLACE INTO words (rowid, body) SELECT k, 'w' || k FROM {}", keys),
         fmt::format("DELETE FROM words WHERE rowid % 7 = {}", low % 7),
         fmt::format("REPLACE INTO boxes SELECT k, k, k + {} FROM {}", high, keys)});
  }

  std::string change_schema(const std::string& table) {
    const std::string name = "n" + std::to_string(++names_);
    const std::string added(trim(database_.sql(fmt::format(
        "SELECT name FROM pragma_table_info('{}') WHERE name LIKE 'n%' LIMIT 1", table))));
    if (!added.empty() && dice_.one_in(2)) {
      return "ALTER TABLE " + table +
             dice_.one_of({" DROP " + added, fmt::format(" RENAME {} TO {}", added, name)});
    }
    return dice_.one_of(
        {fmt::format("ALTER TABLE {} ADD {} DEFAULT {}", table, name, names_),
         fmt::format("ALTER TABLE {} RENAME TO {}", table, name), "DROP TABLE " + table,
         fmt::format("CREATE INDEX {} ON {} (b, a COLLATE NOCASE DESC)", name, table),
         fmt::format("CREATE INDEX {} ON {} (length(a)) WHERE k > 100", name, table),
         fmt::format("CREATE VIEW {} AS SELECT note FROM log", name),
         fmt::format("CREATE TRIGGER {} AFTER DELETE ON {} BEGIN INSERT INTO log (note) VALUES "
                     "(old.k); END",
                     name, table),
         fmt::format("PRAGMA user_version = {}", names_)});
  }

  std::string upkeep() {
    const std::string relaid = layout();
    const std::string mode = journal_mode();
    return dice_.one_of(
        {"VACUUM", "ANALYZE", "REINDEX", "PRAGMA incremental_vacuum",
         "INSERT INTO words (words) VALUES ('optimize')",
         fmt::format("PRAGMA journal_mode = delete; {} VACUUM; PRAGMA journal_mode = {}", relaid,
                     mode)});
  }

  const Database& database_;
  Dice& dice_;
  int names_ = 0;
};

class SqliteHistory : public WorldTest, public testing::WithParamInterface<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, SqliteHistory, testing::ValuesIn(history_seeds(3)));

TEST_P(SqliteHistory, EveryCheckpointReturnsExactly) {
  Dice dice(GetParam());
  const auto database = make_database("sqlite", *this, "data");
  SqliteSteps steps(*database, dice);
  const std::string start = steps.first();
  SCOPED_TRACE(start);
  database->sql(start);
  add("sqlite", "it", "data");
  const auto step = [&] {
    const std::string script = steps.next();
    database->sql(script);
    return script;
  };
  check_history(*this, *database, {"it", step}, dice);

  // The first VACUUM may number rows anew.
  for (int i = 0; i < 3; ++i) step();
  database->sql("VACUUM");
  const std::string id = checkpoint("it");
  database->sql("REINDEX; VACUUM; CREATE TABLE gone AS SELECT zeroblob(99999); DROP TABLE gone;");
  EXPECT_TRUE(changes_since(id).empty()) << run("agents diff " + id).out;
}

}  // namespace
}  // namespace agents::test
