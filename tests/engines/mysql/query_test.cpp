#include "base/text.hpp"
#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

class MysqlQuery : public MysqlShop {
 protected:
  [[nodiscard]] std::string row(const std::string& query) const {
    const QueryResult result = must(it().query(query));
    std::vector<std::string> cells;
    for (const Value& value : result.rows.at(0)) cells.push_back(to_text(value));
    return join(cells, " ");
  }

  void become_root() const {
    update({{"host", {MysqlDatabase::socket()}}, {"user", {"root"}}, {"password", {""}}});
  }
};

TEST_F(MysqlQuery, ValuesAreExactWithAndWithoutAFloatAmongThem) {
  db.sql(
      R"(CREATE TABLE v (f FLOAT, g FLOAT, d DOUBLE, u BIGINT UNSIGNED, n DECIMAL(30, 10), b BLOB,
              bits BIT(3), t DATETIME(3), span TIME, s VARCHAR(5), e ENUM('a'), j JSON, z INT);
            INSERT INTO v VALUES (16777215, 0.1, 0.1e0 + 0.2e0, 18446744073709551615, 1.5, x'00ff', b'101',
              '2025-03-09 14:05:00.25', '-100:00:01', '😀', 'a', '{"n": 9223372036854775001}', NULL))");
  const std::string columns = "d, u, n, b, bits, t, span, s, e, j, z FROM v";
  const std::string expected =
      "0.30000000000000004 18446744073709551615 1.5000000000 0x00ff 0x05 2025-03-09 14:05:00.250"
      R"( -100:00:01 😀 a {"n": 9223372036854775001} NULL)";
  EXPECT_EQ(row("SELECT " + columns), expected);
  EXPECT_EQ(row("SELECT f, g, " + columns), "16777215.0 0.1 " + expected);
  EXPECT_THAT(must(it().query("SELECT u, n, b, s, e FROM v")).columns.types,
              ElementsAre("BIGINT UNSIGNED", "DECIMAL", "BLOB", "VARCHAR", "ENUM"));
}

TEST_F(MysqlQuery, ACapEndsAnEndlessResultOfFloats) {
  const std::string query =
      replace_all(db.traits().endless_rows, "i FROM", "CAST(i AS FLOAT) FROM");
  const QueryResult result = must(it().query(query, {.max_rows = 3}));
  EXPECT_THAT(result.columns.types, ElementsAre("FLOAT"));
  EXPECT_THAT(result.rows, SizeIs(3));
  EXPECT_TRUE(result.truncated);
}

TEST_F(MysqlQuery, EveryKindOfReadRuns) {
  for (const char* query :
       {"SHOW TABLES", "EXPLAIN SELECT * FROM orders", "DESCRIBE orders",
        "(SELECT 1) UNION (SELECT 2)", "WITH o AS (SELECT * FROM orders) SELECT * FROM o",
        "/*!40001 SELECT 'INTO OUTFILE' */",
        "SELECT percent_rank() OVER (ORDER BY total) FROM orders # why; not",
        "CHECKSUM TABLE orders"}) {
    EXPECT_THAT(must(it().query(query)).rows, Not(IsEmpty())) << query;
  }
}

TEST_F(MysqlQuery, ExplainsAChangeWithoutMakingIt) {
  db.allow_triggers();
  db.sql(
      "DELIMITER //\nCREATE FUNCTION wipe() RETURNS INT DETERMINISTIC BEGIN DELETE FROM customers; "
      "RETURN 1; END //");
  original = db.dump();
  for (const char* query :
       {"EXPLAIN UPDATE orders SET total = 0", "EXPLAIN FORMAT=JSON DELETE FROM orders",
        "EXPLAIN INSERT INTO orders () VALUES ()"}) {
    EXPECT_THAT(must(it().query(query)).rows, Not(IsEmpty())) << query;
  }
  std::ignore = it().query("EXPLAIN UPDATE orders SET total = 0 WHERE id = wipe()");
  EXPECT_FALSE(it().query("EXPLAIN ANALYZE DELETE orders FROM orders, customers"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlQuery, CannotWriteEvenAsRoot) {
  db.allow_triggers();
  db.sql(
      "CREATE TABLE notes (x INT) ENGINE = MyISAM; CREATE PROCEDURE wipe() DROP TABLE orders;\n"
      "DELIMITER //\n"
      "CREATE FUNCTION note() RETURNS INT DETERMINISTIC BEGIN INSERT INTO notes VALUES (1); RETURN "
      "1; END //");
  original = db.dump();
  become_root();
  const std::string file = "'" + path("out.txt").native() + "'";
  for (const std::string& query : std::vector<std::string>{
           "CALL wipe()", "SELECT note()", "BEGIN NOT ATOMIC DROP TABLE orders; END",
           "SET STATEMENT tx_read_only = 0 FOR DELETE FROM orders",
           "SET GLOBAL wait_timeout = DEFAULT", "ANALYZE DELETE FROM orders",
           "/*!50000 DROP TABLE orders */", "/*!998877 SELECT */ CALL wipe()",
           "SELECT name FROM customers INTO OUTFILE " + file,
           "SELECT 1 /*!50000 INTO */ /*!998877 ' */ DUMPFILE " + file}) {
    EXPECT_THAT(it().query(query), fails_with(kReadOnly)) << query;
  }
  EXPECT_EQ(db.dump(), original);
  EXPECT_FALSE(exists("out.txt"));
}

// With the GRANT of the manual.
TEST_F(MysqlQuery, ARestrictedLoginReadsAndCheckpointsButCannotWrite) {
  db.sql("CREATE VIEW names AS SELECT name FROM customers");
  db.as_root("REVOKE ALL ON {}.* FROM {}; GRANT SELECT, SHOW VIEW ON {}.* TO {}");
  EXPECT_EQ(row("SELECT count(*) FROM names"), "2");
  EXPECT_THAT(must(it().read("")).data, HasSubstr("VIEW `names`"));
  EXPECT_THAT(take_checkpoint(),
              Contains(HasSubstr("may not see all functions, procedures, triggers, events")));
  EXPECT_THAT(it().write("", "DELETE FROM orders"), fails_with(kPermissionDenied));
  EXPECT_THAT(it().remove("orders"), fails_with(kPermissionDenied));
  db.as_root("DELETE FROM {}.orders");
  expect_refused_rollback(kPermissionDenied, "cannot lock the tables");
}

TEST_F(MysqlQuery, DescribesAllOfATable) {
  db.allow_triggers();
  db.sql(
      R"(CREATE TABLE items (ord INT, line INT, kind ENUM('a', 'b') NOT NULL DEFAULT 'b', n INT DEFAULT 5,
              at TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP, twice INT AS (n * 2), PRIMARY KEY (ord, line),
              UNIQUE INDEX by_n (n, kind), FOREIGN KEY (ord) REFERENCES orders (id) ON DELETE CASCADE);
            CREATE TRIGGER count_up BEFORE INSERT ON items FOR EACH ROW SET NEW.n = NEW.n + 1)");
  const TableInfo items = must(it().describe("items")).at(0);
  EXPECT_THAT(items.definition, StartsWith("CREATE TABLE `items`"));
  EXPECT_THAT(items.primary_key, ElementsAre("ord", "line"));
  ASSERT_THAT(items.columns, SizeIs(6));
  EXPECT_EQ(items.columns[2].type, "enum('a','b')");
  EXPECT_EQ(items.columns[2].default_value, "'b'");
  EXPECT_EQ(items.columns[3].default_value, "5");
  EXPECT_FALSE(items.columns[4].generated);
  EXPECT_TRUE(items.columns[5].generated);
  EXPECT_EQ(items.columns[5].default_value, std::nullopt);
  EXPECT_TRUE(items.indexes.at(1).unique);
  EXPECT_THAT(items.indexes.at(1).columns, ElementsAre("n", "kind"));
  EXPECT_EQ(items.foreign_keys.at(0).on_delete, "CASCADE");
  EXPECT_EQ(items.triggers.at(0).timing + " " + items.triggers[0].event, "BEFORE INSERT");
  EXPECT_THAT(items.triggers[0].definition, HasSubstr("NEW.n + 1"));
  EXPECT_TRUE(must(it().describe("orders")).at(0).columns.at(0).auto_increment);
}

TEST_F(MysqlQuery, DescribesAnIndexOnAnExpressionAndABrokenView) {
  db.sql(MysqlDatabase::is_mariadb() ? "ALTER TABLE customers ADD lower_name CHAR(20) AS "
                                       "(lower(name)), ADD INDEX z (lower_name, id)"
                                     : "CREATE INDEX z ON customers ((lower(name)), id)");
  EXPECT_THAT(must(it().describe("customers")).at(0).indexes.back().columns,
              ElementsAre(StartsWith("lower"), "id"));
  db.sql("CREATE VIEW totals AS SELECT total FROM orders; DROP TABLE orders");
  EXPECT_THAT(must(it().describe("totals")).at(0).problem, HasSubstr("gone"));
}

TEST_F(MysqlQuery, WhatReadPrintsCanBeWritten) {
  db.sql(
      "CREATE TABLE a (o INT, FOREIGN KEY (o) REFERENCES orders (id));"
      "CREATE VIEW z AS SELECT id FROM orders; CREATE VIEW b AS SELECT id FROM z;\nDELIMITER //\n"
      "CREATE PROCEDURE p() BEGIN IF 1 THEN SELECT 1; END IF; END //");
  const std::string ddl = must(it().read("")).data;
  db.sql("DROP VIEW b, z; DROP TABLE a, orders, customers; DROP PROCEDURE p");
  must(it().write("", ddl));
  EXPECT_EQ(must(it().read("")).data, ddl);
}

}  // namespace
}  // namespace agents::test
