// Whatever another program does, on whatever server and login, a rollback brings back the dump,
// and so does an export.

#include "support/history.hpp"

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "engines/mysql/shop.hpp"
#include "support/past.hpp"

namespace agents::test {
namespace {

constexpr std::array kTableKinds = {
    "(id INT AUTO_INCREMENT PRIMARY KEY, n INT, s VARCHAR(40), at TIMESTAMP NULL, j JSON)",
    "(id INT, n INT, s TEXT, at TIMESTAMP(3) NULL, j JSON) COLLATE latin1_bin",
    "(id INT AUTO_INCREMENT PRIMARY KEY, n INT, s BLOB, at DATETIME, j JSON) ENGINE = MyISAM",
    "(id INT AUTO_INCREMENT PRIMARY KEY, n BIGINT, s VARCHAR(40), at TIMESTAMP NULL,"
    " j VARCHAR(200)) ENGINE = MEMORY",
};

// Some do not fit the schema that they meet, which is part of the mix.
constexpr std::array kHistoryStatements = {
    "CREATE TABLE t{a} {kind}",
    "INSERT INTO t{a} (n, s) VALUES ({n}, 'é\\t{n}'), ({b}, NULL), ({b}, NULL)",
    "INSERT INTO t{a} (id, n, s, at) VALUES ({n}, {b}, 'it''s', '2020-03-01 0{b}:30')",
    "INSERT INTO t{a} (n, at, j) VALUES ({n}, '2021-01-01 2{b}:00', JSON_ARRAY({n}.50, {n}e0 / 7, "
    "DATE '2020-01-02', x'61'))",
    "INSERT INTO t{a} (n, s) SELECT n, hex(left(s, 5)) FROM t{b} LIMIT 20",
    "UPDATE t{a} SET n = n + 1 WHERE n % 3 = {b}",
    "UPDATE t{a} SET id = id + {n}, s = upper(s) ORDER BY id DESC LIMIT 2",
    "DELETE FROM t{a} LIMIT {b}",
    "TRUNCATE t{a}",
    "DROP TABLE t{a}",
    "RENAME TABLE t{a} TO t{b}",
    "RENAME TABLE t{a} TO swap, t{b} TO t{a}, swap TO t{b}",
    "ALTER TABLE t{a} ADD c{b} DOUBLE DEFAULT {n}.5",
    "ALTER TABLE t{a} ADD c{b} INT AS (n * {n}) VIRTUAL",
    "ALTER TABLE t{a} ADD c{b} DATE AS (DATE(at)) STORED",
    "ALTER TABLE t{a} ADD c{b} CHAR(3) DEFAULT 'x' INVISIBLE AFTER id",
    "ALTER TABLE t{a} DROP c{b}",
    "ALTER TABLE t{a} MODIFY s VARCHAR(50) CHARACTER SET utf16",
    "ALTER TABLE t{a} CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    "ALTER TABLE t{a} AUTO_INCREMENT = {n}00",
    "ALTER TABLE t{a} ENGINE = InnoDB, COMMENT '{n}'",
    "ALTER TABLE t{a} ADD CHECK (n < 5000 + {n})",
    "ALTER TABLE t{a} ADD CONSTRAINT `small {b}` CHECK (n < 6000 + {n})",
    "ALTER TABLE t{a} ADD r{b} INT, ADD FOREIGN KEY (r{b}) REFERENCES t{b} (id) ON DELETE CASCADE",
    "ALTER TABLE t{a} ADD o INT, ADD CONSTRAINT `to {b}` FOREIGN KEY (o) REFERENCES orders (id) ON "
    "DELETE SET NULL",
    "UPDATE t{a} SET r{b} = (SELECT m FROM (SELECT max(id) AS m FROM t{b}) AS last)",
    "CREATE INDEX i{b} ON t{a} (n, id)",
    "CREATE UNIQUE INDEX u{b} ON t{a} (id, n)",
    "DROP INDEX i{b} ON t{a}",
    "ALTER TABLE t{a} RENAME COLUMN c{b} TO c{a}",
    "ALTER TABLE t{a} ALTER n SET DEFAULT {n}",
    "ALTER TABLE t{a} ADD c{b} VARCHAR(5) NOT NULL, ADD KEY (c{b})",
    "ALTER TABLE t{a} ROW_FORMAT = DYNAMIC, MAX_ROWS = {n}000",
    "RENAME TABLE t{a} TO old{b}",
    "ALTER TABLE orders COMMENT '{n}'",
    "UPDATE orders SET total = total + {n} WHERE id > {b}",
    "INSERT INTO orders (total) VALUES ({n})",
    "CREATE OR REPLACE VIEW v{a} AS SELECT o.id, {n} AS n FROM orders AS o JOIN customers ON "
    "customers.id = customer",
    "CREATE VIEW w{a} AS SELECT n FROM v{b} WHERE id IN (SELECT id FROM orders)",
    "DROP VIEW w{a}",
    "CREATE TRIGGER g{a}{b} BEFORE INSERT ON t{a} FOR EACH ROW SET NEW.n = NEW.n + {n}",
    "CREATE TRIGGER h{a}{b} AFTER DELETE ON t{a} FOR EACH ROW SET @deleted = {n}",
    "DROP TRIGGER g{a}{b}",
    "CREATE FUNCTION f{a}() RETURNS INT DETERMINISTIC RETURN {n}",
    "DROP FUNCTION f{a}",
    "CREATE PROCEDURE p{a}() DELETE FROM t{b}",
    "DROP PROCEDURE p{a}",
    "CREATE EVENT e{a} ON SCHEDULE EVERY {n} DAY STARTS '2037-01-01' DO DELETE FROM t{b}",
    "DROP EVENT e{a}",
    "DELETE FROM customers LIMIT 1",
    "INSERT INTO customers (name) VALUES ('c{n}')",
};

// The errors for that: a name that is taken or missing, a constraint or an engine that forbids it,
// and a login that may not create triggers. Any other is a mistake in the list.
constexpr std::string_view kMisfits =
    "1005 1050 1051 1054 1060 1061 1062 1091 1146 1215 1304 1305 1359 1360 1364 1419 1451 1452 1537"
    " 1539 1701 1822 1824 1826 1910 3106 3730 3822 3823 4092 6125";

// The dump leaves out what the server derives: generated values, and the types in JSON.
class DerivedValuesToo final : public Subject {
 public:
  explicit DerivedValuesToo(const MysqlDatabase& db) : db_(db) {}

  [[nodiscard]] FieldValues fields() const override { return db_.fields(); }
  [[nodiscard]] std::string location() const override { return db_.location(); }
  [[nodiscard]] bool exists() const override { return db_.exists(); }
  void destroy() const override { db_.destroy(); }

  [[nodiscard]] std::string dump() const override {
    const std::string queries = db_.sql(
        "SELECT CONCAT('SELECT ',"
        " IF(column_name = 'j', 'JSON_TYPE(JSON_EXTRACT(j, ''$[2]''))', column_name),"
        " ' FROM ', table_name, ' ORDER BY 1;')"
        " FROM information_schema.columns WHERE table_schema = DATABASE()"
        " AND (data_type = 'json' OR extra = 'STORED GENERATED') ORDER BY 1");
    return db_.dump() + (queries.empty() ? "" : db_.sql(queries));
  }

 private:
  const MysqlDatabase& db_;
};

class MysqlHistory : public MysqlShop, public testing::WithParamInterface<unsigned> {
 protected:
  void draw_login() {
    if (dice.one_in(2)) db.allow_triggers();
    if (dice.one_in(4)) db.as_root("GRANT ALL ON *.* TO {}");
  }

  // Root's triggers, which the login may have to let fire.
  void draw_audit() {
    if (dice.one_in(2)) return;
    std::string script = "USE {}; CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, n INT);";
    for (const char* event : {"INSERT", "UPDATE", "DELETE"}) {
      script += fmt::format(
          "CREATE TRIGGER on_{0} AFTER {0} ON orders FOR EACH ROW INSERT audit (n) VALUES (1);",
          event);
    }
    db.as_root(script);
  }

  void draw_tables() {
    for (int table = 0; table < 3; ++table) {
      db.sql(fmt::format("CREATE TABLE t{} {}", table,
                         kTableKinds.at(dice.below(kTableKinds.size()))));
    }
    run_random(9, 1, 4);
  }

  std::string change() { return run_random(8, 0, kHistoryStatements.size()); }

  void check() {
    draw_tables();
    const auto step = [this] { return change(); };
    check_history(*this, DerivedValuesToo(db),
                  {.resource = "shop",
                   .step = step,
                   .steps = 5,
                   .allow_clones = [this] { db.allow_clones(); }},
                  dice);
  }

  Dice dice{GetParam()};

 private:
  std::string run_random(int length, std::size_t first, std::size_t choices) {
    std::string script = "SET autocommit = 1, sql_safe_updates = 0, time_zone = '" +
                         dice.one_of({"+00:00", "+09:00", "-03:30"}) + "';\n";
    for (int i = 0; i < length; ++i) {
      const char* statement = kHistoryStatements.at(first + dice.below(choices));
      const char* kind = kTableKinds.at(dice.below(kTableKinds.size()));
      const std::array numbers = {dice.below(3), dice.below(3), 1 + dice.below(99)};
      script +=
          fmt::format(fmt::runtime(statement), fmt::arg("kind", kind), fmt::arg("a", numbers[0]),
                      fmt::arg("b", numbers[1]), fmt::arg("n", numbers[2])) +
          ";\n";
    }
    put("step.sql", script);
    const std::string output = run(db.client() + " <step.sql").out;
    for (const std::string_view line : split(output, '\n')) {
      if (!line.starts_with("ERROR ")) continue;
      EXPECT_THAT(split(kMisfits, ' '), Contains(split(line, ' ').at(1))) << line << "\n" << script;
    }
    return script;
  }
};

TEST_P(MysqlHistory, EveryRollbackIsExact) {
  draw_login();
  draw_audit();
  check();
}

TEST_P(MysqlHistory, QueriesAndExportsAgreeWithTheirTime) {
  struct Saved {
    std::string id;
    std::string dump;
    std::string query;
    std::string answer;
  };
  db.allow_clones();
  db.allow_triggers();
  draw_tables();
  std::string story;
  std::vector<Saved> history;
  while (history.size() < 3) {
    for (int i = 0; i < 2; ++i) story += change();
    const std::string query = db.sql(R"sql(SET group_concat_max_len = 100000;
      SELECT CONCAT('SELECT CONCAT_WS(''-'', ''row'', ',
        GROUP_CONCAT('hex(CONCAT(', column_name, '))'), ') FROM ', table_name, ' UNION ALL')
      FROM information_schema.columns WHERE table_schema = DATABASE() GROUP BY table_name;
      SELECT 'SELECT '''' ORDER BY 1')sql");
    history.push_back({checkpoint("shop"), DerivedValuesToo(db).dump(), query, db.sql(query)});
    story += "-- checkpoint " + history.back().id + "\n";
  }
  SCOPED_TRACE(story);
  for (const Saved& saved : history) {
    SCOPED_TRACE(saved.id);
    EXPECT_EQ(must(answer_at(*this, saved.id, saved.query)), saved.answer);
    db.destroy();
    must(workspace().export_to("shop/db", saved.id, path("shop.sql"), {.overwrite = true}));
    db.as_root("CREATE DATABASE {} CHARACTER SET latin1");
    db.sql(get("shop.sql"));
    EXPECT_EQ(DerivedValuesToo(db).dump(), saved.dump);
  }
  must(workspace().gc());
}

class MysqlOwnServerHistory : public MysqlHistory {
 protected:
  void TearDown() override {
    for (const std::string& name : drawn_) db.as_root("SET GLOBAL " + name + " = DEFAULT");
  }

  void draw(const std::string& name, const std::vector<std::string>& values) {
    if (dice.one_in(2)) return;
    drawn_.push_back(name);
    db.as_root("SET GLOBAL " + name + " = " + dice.one_of(values));
  }

 private:
  std::vector<std::string> drawn_;
};

TEST_P(MysqlOwnServerHistory, EveryRollbackIsExactUnderAnySettings) {
  draw("time_zone", {"'+09:00'", "'-03:30'"});
  draw("sql_mode",
       {"''", "'TRADITIONAL'", "'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH'"});
  draw("autocommit", {"0"});
  draw("sql_safe_updates", {"1"});
  draw("max_allowed_packet", {"65536"});
  draw("explicit_defaults_for_timestamp", {"0", "1"});
  draw("innodb_strict_mode", {"0"});
  draw("innodb_default_row_format", {"compact"});
  draw("log_bin_trust_function_creators", {"1"});
  draw(MysqlDatabase::is_mariadb() ? "tx_isolation" : "transaction_isolation",
       {"'READ-COMMITTED'", "'SERIALIZABLE'"});
  if (!MysqlDatabase::is_mariadb()) draw("sql_generate_invisible_primary_key", {"1"});
  draw_login();
  check();
}

INSTANTIATE_TEST_SUITE_P(Seeds, MysqlHistory, testing::ValuesIn(history_seeds(3)));
INSTANTIATE_TEST_SUITE_P(Seeds, MysqlOwnServerHistory, testing::ValuesIn(history_seeds(3)));

}  // namespace
}  // namespace agents::test
