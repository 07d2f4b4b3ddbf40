// A rollback makes the smallest change that gets there: UPDATE for a row, and ALTER for a table.

#include <fmt/core.h>

#include "base/text.hpp"
#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

using testing::Each;
using testing::MatchesRegex;

class MysqlInPlace : public MysqlShop {
 protected:
  // The statements that change the user's tables.
  [[nodiscard]] std::vector<std::string> traced_rollback() const {
    sh("strace -f -qq -s 400 -e trace=sendto -o ../sent agents rollback " + id);
    EXPECT_EQ(db.dump(), original);
    const std::string sent = sh(
        R"(grep -v stand_in ../sent | grep -oP '\\3\K(INSERT|UPDATE|DELETE|ALTER|DROP|RENAME) [^"]*')");
    const std::vector<std::string_view> lines = split(trim(sent), '\n');
    return {lines.begin(), lines.end()};
  }
};

TEST_F(MysqlInPlace, AnUpdatedRowGetsAnUpdateOfItsChangedColumns) {
  db.sql("ALTER TABLE orders ADD at TIMESTAMP DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP");
  take_checkpoint();
  db.sql("UPDATE orders SET total = 0, at = at WHERE id = 2");
  EXPECT_THAT(traced_rollback(),
              ElementsAre(MatchesRegex(
                  "UPDATE `orders` SET `total` = 20.00, `at` = [^,]* WHERE `id` = 2")));
}

TEST_F(MysqlInPlace, OfRowsThatSwappedUniqueValuesOneMakesWay) {
  db.sql(
      "CREATE TABLE seats (id INT PRIMARY KEY, n INT NOT NULL, twice INT AS (2 * n) STORED UNIQUE);"
      "INSERT INTO seats (id, n) VALUES (1, 1), (2, 2), (3, 3), (4, 4)");
  take_checkpoint();
  db.sql("UPDATE seats SET n = n + 10; UPDATE seats SET n = elt(id, 2, 3, 1, 9)");
  const std::vector<std::string> sent = traced_rollback();
  EXPECT_THAT(sent, Contains(StartsWith("DELETE")).Times(1));
  EXPECT_THAT(sent, Contains(StartsWith("INSERT")).Times(1));
}

TEST_F(MysqlInPlace, ValuesOfEveryKindReturnWhenManyRowsAreUpdatedAtOnce) {
  db.sql(R"(
    CREATE TABLE t (id INT PRIMARY KEY, u BIGINT UNSIGNED, b BIT(64), d DECIMAL(65, 30), f FLOAT,
      x DOUBLE, l VARCHAR(9) CHARACTER SET latin1, w VARCHAR(9) CHARACTER SET cp1250, y VARBINARY(9),
      e ENUM('2', '1'), s SET('a', 'b'), tm TIME(6), yr YEAR, j JSON, g GEOMETRY);
    INSERT INTO t VALUES
      (1, ~0, ~0, 99999999999999999999999999999999999.000000000000000000000000000001, 16777215,
       -1e-300, X'81', X'81', X'00ff', '1', 'a,b', '-838:59:59', 0, '{"a": 1.50}', POINT(1, 2)),
      (2, 1, 1, -0.5, 0.1, 1e300, 'é', 'č', '', '2', '', '00:00:00.000001', 2155,
       JSON_ARRAY(DATE '2020-01-02'), POINT(3, 4)),
      (3, 2, 2, 1, 1, 1, 'a', 'ž', 'a', '1', 'a', '01:00', 1901, 'null', NULL))");
  take_checkpoint();
  db.sql(
      "UPDATE t SET u = 7, b = 7, d = 7, f = 7, x = 7, l = 7, w = 7, y = 7, e = NULL, s = NULL,"
      " tm = 7, yr = 7, j = '7', g = POINT(7, 7)");
  EXPECT_THAT(traced_rollback(), AllOf(Each(StartsWith("UPDATE")), SizeIs(2)));
  EXPECT_TRUE(changes_since(id).empty());
}

TEST_F(MysqlInPlace, ATableIsAlteredWhereThatSuffices) {
  db.sql(
      "ALTER TABLE orders ADD note VARCHAR(9) NOT NULL DEFAULT 'a', ADD KEY by_total (total),"
      "  ADD KEY by_note (note), ADD CONSTRAINT positive CHECK (total > 0), STATS_PERSISTENT = 1");
  take_checkpoint();
  for (const char* change :
       {"ALTER TABLE orders ADD x INT NOT NULL AFTER id, ADD y INT AS (total * 2)",
        ("ALTER TABLE orders ADD x INT NOT NULL, ADD KEY (x); DELETE FROM orders WHERE id = 1;"
         "  UPDATE orders SET total = 5; INSERT INTO orders (x) VALUES (1)"),
        "ALTER TABLE orders RENAME COLUMN note TO remark; UPDATE orders SET remark = 'b'",
        "ALTER TABLE customers RENAME COLUMN id TO number",
        "RENAME TABLE customers TO people, orders TO sales; DELETE FROM sales",
        "ALTER TABLE orders ALTER note SET DEFAULT 'b', MODIFY total DECIMAL(8, 2) NOT NULL",
        "ALTER TABLE orders MODIFY note VARCHAR(9) COMMENT 'x'; UPDATE orders SET note = NULL",
        "ALTER TABLE orders DROP KEY by_total, ADD UNIQUE (total), ADD KEY (customer, note)",
        "ALTER TABLE orders DROP CONSTRAINT positive, ADD CHECK (total < 99)",
        "ALTER TABLE orders DROP FOREIGN KEY orders_ibfk_1",
        "ALTER TABLE customers ADD o INT, ADD FOREIGN KEY (o) REFERENCES orders (id)",
        "ALTER TABLE orders COMMENT 'x', ROW_FORMAT = COMPACT, STATS_PERSISTENT = 0"}) {
    SCOPED_TRACE(change);
    db.sql(change);
    EXPECT_THAT(traced_rollback(), Each(Not(StartsWith("DROP"))));
  }
}

TEST_F(MysqlInPlace, ARebuildIsNamedBeforehandAndFollowedByAnalyze) {
  take_checkpoint();
  for (const char* change :
       {"ALTER TABLE orders DROP total", "ALTER TABLE orders MODIFY total INT",
        "ALTER TABLE orders ADD UNIQUE (customer, total); DELETE FROM orders"}) {
    SCOPED_TRACE(change);
    db.sql(std::string(change) + "; ALTER TABLE customers ADD x INT");
    EXPECT_THAT(must(rehearse()), ElementsAre(HasSubstr("table 'orders' is rebuilt")));
    expect_exact_rollback();
    EXPECT_EQ(db.as_root("SELECT n_rows FROM mysql.innodb_table_stats WHERE database_name = '{}'"
                         " AND table_name = 'orders'"),
              "3\n");
  }
}

TEST_F(MysqlInPlace, AnAlterationThatFailsItsTrialGivesWayToARebuild) {
  db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
  take_checkpoint();
  db.sql("ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 2; ALTER TABLE orders COMMENT 'x'");
  EXPECT_THAT(must(rehearse()), ElementsAre(HasSubstr("table 't' is rebuilt")));
  expect_exact_rollback();
}

TEST_F(MysqlInPlace, ARehearsalLeavesNoTrace) {
  take_checkpoint();
  db.sql("TRUNCATE orders; ALTER TABLE customers ADD x INT");
  EXPECT_THAT(must(rehearse()), IsEmpty());
  db.destroy();
  EXPECT_THAT(must(rehearse()), IsEmpty());
  EXPECT_FALSE(db.exists());
}

}  // namespace
}  // namespace agents::test
