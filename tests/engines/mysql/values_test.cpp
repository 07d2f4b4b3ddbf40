// Every value comes back bit for bit, whether its row or its whole table had gone.

#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

class MysqlValues : public MysqlShop {
 protected:
  // `probe` shows what the dump would round or convert. The table has no key, so the first rollback
  // also has to find each row by its value.
  void expect_kept(const std::string& type, const std::vector<std::string>& values,
                   const std::string& probe = "hex(v)") {
    SCOPED_TRACE(type);
    std::string script = "SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (n INT, v " + type +
                         " NULL); INSERT INTO t VALUES (0, NULL)";
    for (const std::string& value : values) script += ", (0, " + value + ")";
    db.sql(script);
    const std::string query = "SELECT n, " + probe + " FROM t ORDER BY 2";
    const std::string before = db.sql(query);
    take_checkpoint();
    for (const char* change : {"SET sql_mode = ''; UPDATE t SET n = 1", "DROP TABLE t"}) {
      db.sql(change);
      expect_exact_rollback();
      EXPECT_EQ(db.sql(query), before);
    }
    db.sql("DROP TABLE t");
  }
};

TEST_F(MysqlValues, Numbers) {
  expect_kept("FLOAT", {"16777215", "0.1", "3.4028234e38", "1.4e-45", "-0e0"}, "CAST(v AS DOUBLE)");
  expect_kept("FLOAT(9, 2)", {"1234567.89", "0.07"}, "CAST(v AS DOUBLE)");
  expect_kept("DOUBLE",
              {"0.1e0 + 0.2e0", "1.7976931348623157e308", "-2.2250738585072014e-308", "5e-324"},
              "v");
  expect_kept("DECIMAL(65, 30)",
              {"-12345678901234567890123456789012345.000000000000000000000000000001"}, "v");
  expect_kept("BIGINT UNSIGNED ZEROFILL", {"18446744073709551615", "7"});
  expect_kept("BIT(64)", {"b'101'", "~0", "0"});
}

TEST_F(MysqlValues, BytesAndShapes) {
  expect_kept("BLOB", {"''", "x'00ff275c090a0d0b0c081a'", R"('\\N')", "x'c328'", "x'ff'"});
  expect_kept("BINARY(4)", {"x'6100'", "' '"});
  expect_kept("GEOMETRY", {"ST_GeomFromText('POINT(0.1 0.30000000000000004)', 4326)",
                           "ST_GeomFromText('LINESTRING(0 0, 1 1)')"});
}

TEST_F(MysqlValues, TextInAnyCharacterSet) {
  expect_kept("VARCHAR(20)", {"'a'", "'A'", "'a '", "''", "'😀'", R"('\0\t\n''\\')", "'NULL'"});
  expect_kept("TEXT CHARACTER SET latin1", {"x'e9'", "x'818d8f909dff'"});
  expect_kept("VARCHAR(9) CHARACTER SET sjis", {"x'955c'", "x'815f'", "x'5c'", "x'8740'"});
  expect_kept("VARCHAR(9) CHARACTER SET cp1251", {"x'c6'", "x'98'"});
  expect_kept("CHAR(9) CHARACTER SET utf16", {"'a😀'"});
  expect_kept("ENUM('2', '1', 'é')", {"'1'", "'2'", "'é'", "'none of them'"}, "v + 0");
  expect_kept("SET('a', 'b')", {"''", "'a,b'"});
}

TEST_F(MysqlValues, Times) {
  expect_kept("DATETIME(6)", {"'0000-00-00'", "'2023-02-31 01:02:03.000004'", "'2020-00-00'"}, "v");
  expect_kept("TIMESTAMP(3)", {"0", "'2024-10-27 02:30:00.5'"}, "unix_timestamp(v)");
  expect_kept("TIME(1)", {"'-838:59:59'", "'00:00:00.1'"}, "v");
  expect_kept("YEAR", {"0", "2000"}, "v");
}

TEST_F(MysqlValues, JsonAndTheServersOwnTypes) {
  expect_kept("JSON",
              {R"('{"a": [1, "x\\"y: ", null, true, {}], "é😀": 18446744073709551615}')", "'null'",
               "JSON_OBJECT('price', 1.50, 'a\"b', JSON_ARRAY(0.1e0 + 0.2e0, 1e300, -2e0, 'x', "
               "NULL, FALSE))",
               "JSON_ARRAY(0.1234567890123456789012, 123456789012345678901234567890, "
               "9.1234567890123456e-7)"});
  if (MysqlDatabase::is_mariadb()) {
    expect_kept("UUID", {"'123e4567-e89b-12d3-a456-426655440000'"});
    expect_kept("INET6", {"'2001:db8::1'", "'::ffff:192.0.2.1'"});
  } else {
    expect_kept("VECTOR(2)", {"STRING_TO_VECTOR('[0.1, 2]')"});
  }
}

TEST_F(MysqlValues, JsonKeepsTheTypesWithinIt) {
  db.sql(
      "CREATE TABLE source (b BLOB, tiny TINYBLOB, fixed BINARY(2), bits BIT(9), at TIMESTAMP(3));"
      "INSERT INTO source VALUES (repeat(x'61', 70), 'a', 'a', 3, '2020-01-01 00:00:00.5')");
  std::string types = "CONCAT_WS(' ', v, JSON_TYPE(v)";
  for (int i = 0; i < 9; ++i)
    types += ", JSON_TYPE(JSON_EXTRACT(v, '$.a[" + std::to_string(i) + "]'))";
  expect_kept("JSON",
              {"JSON_OBJECT('a', JSON_ARRAY(TIMESTAMP '2020-01-02 03:04:05', DATE '2020-01-02', "
               "TIME '-03:04', x'61',"
               " '2020-01-02', 1.5, 1.5e0, CAST(1 AS UNSIGNED), 5000000000), 'b', JSON_OBJECT('c', "
               "JSON_ARRAY(CAST(3 AS DECIMAL))))",
               "(SELECT JSON_OBJECT('a', JSON_ARRAY(b, tiny, fixed, bits + 0, at /*!80000 , bits "
               "*/)) FROM source)",
               "JSON_EXTRACT(JSON_ARRAY(DATE '2020-01-02'), '$[0]')", "'\"2020-01-02\"'"},
              types + ")");
}

// As UTF-8, or with its escapes, each is longer than MariaDB's packets.
TEST_F(MysqlValues, ValuesThatNoStatementCanHold) {
  db.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, n INT, s LONGTEXT CHARACTER SET cp1251, b LONGBLOB);"
      "INSERT INTO t VALUES (1, 0, repeat(_cp1251 x'c6', 10000000), repeat(x'27', 9000000))");
  const std::string look = "SELECT n, sha2(s, 256), sha2(b, 256) FROM t";
  const std::string before = db.sql(look);
  id = checkpoint("shop");
  db.sql("UPDATE t SET n = 1");
  rollback(id);
  EXPECT_EQ(db.sql(look), before);
}

TEST_F(MysqlValues, AJsonDocumentOf15Megabytes) {
  db.sql(
      "CREATE TABLE t (j JSON); INSERT INTO t VALUES (CONCAT('[', repeat(CONCAT('{\"a\": "
      "0.30000000000000004,"
      " \"b\": \"', repeat('x', 1500), '\"}, '), 10000), '1]'))");
  const std::string before = db.sql("SELECT sha2(j, 256) FROM t");
  id = checkpoint("shop");
  db.sql("DROP TABLE t");
  rollback(id);
  EXPECT_EQ(db.sql("SELECT sha2(j, 256) FROM t"), before);
}

TEST_F(MysqlValues, ARowLargerThanAPiece) {
  expect_kept("LONGBLOB", {"repeat(x'00270a', 1000000)"}, "sha2(v, 256)");
}

TEST_F(MysqlValues, AKeyOfAnyTypeFindsItsRow) {
  db.sql(
      "CREATE TABLE t (s VARCHAR(5) CHARACTER SET latin1, f FLOAT, b BIT(9), u BIGINT UNSIGNED,"
      "  raw VARBINARY(4), e ENUM('2', '1'), at DATETIME(6), n INT, PRIMARY KEY (s, f, b, u, raw, "
      "e, at));"
      "INSERT INTO t VALUES ('é', 0.1, 257, ~0, x'00ff', '1', '2020-01-01 00:00:00.5', 1),"
      "  ('é', 0.1, 257, ~0 - 1, x'00ff', '1', '2020-01-01 00:00:00.5', 2)");
  take_checkpoint();
  db.sql("UPDATE t SET n = 3, s = 'É' WHERE n = 1");
  expect_exact_rollback();
}

// The dump has '?' for all of these.
TEST_F(MysqlValues, LabelsAndDefaultsThatTheServerCannotPrint) {
  db.sql(
      "CREATE TABLE t (e ENUM('why?', '😀', '🙁') COLLATE utf8mb4_bin DEFAULT '🙁', s SET('a', "
      "'it''s 😀'),"
      "  v VARCHAR(5) DEFAULT '😀?', b VARBINARY(2) DEFAULT x'00ff');"
      "INSERT INTO t (e) VALUES ('😀')");
  take_checkpoint();
  db.sql("DROP TABLE t");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, Not(Contains(HasSubstr("'t'"))));
  EXPECT_TRUE(changes_since(id).empty());
  EXPECT_EQ(db.sql("INSERT INTO t (s) VALUES (3); INSERT INTO t (e) VALUES (1);"
                   "SELECT e, s, v, hex(b) FROM t ORDER BY e"),
            "why?|NULL|😀?|00FF\n😀|NULL|😀?|00FF\n🙁|a,it's 😀|😀?|00FF\n");
}

TEST_F(MysqlValues, ADiffShowsTextAsTextAndBytesAsBytes) {
  db.sql("CREATE TABLE t (id INT PRIMARY KEY, s CHAR(5) CHARACTER SET cp1251, b BLOB)");
  take_checkpoint();
  db.sql("INSERT INTO t VALUES (1, 'Ж', 'a')");
  const std::vector<CellChange> cells = changes_since(id).database.tables.at(0).rows.at(0).cells;
  EXPECT_EQ(cells.at(1).after, Value("Ж"));
  EXPECT_EQ(cells.at(2).after, Value(Bytes{"a"}));
}

}  // namespace
}  // namespace agents::test
