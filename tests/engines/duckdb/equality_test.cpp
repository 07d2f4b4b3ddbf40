#include "engines/sqlite/equality.hpp"

namespace agents::test {
namespace {

// A file that can hold every type.
std::string in_newest_format(const std::string& script) {
  return "ATTACH ':memory:' AS m; USE m; DETACH data; ATTACH 'data' (STORAGE_VERSION 'latest');"
         "USE data;" +
         script;
}

LaterChange new_value(std::string name, const std::string& type, const std::string& before,
                      const std::string& after, std::string shown) {
  return {
      std::move(name),
      in_newest_format("CREATE TABLE t (a " + type + "); INSERT INTO t VALUES (" + before + ")"),
      "DELETE FROM t; INSERT INTO t VALUES (" + after + ")", std::move(shown)};
}

std::vector<LaterChange> later_changes_in_duckdb() {
  const std::string plain = "CREATE TABLE t AS FROM range(3) AS r(a);";
  const std::string either = "UNION(a INTEGER, b INTEGER)";
  const std::string unseen = "text does not show";
  const std::string objects = R"sql(
    CREATE SEQUENCE s; CREATE TYPE e AS ENUM ('a'); CREATE MACRO m(x := 1) AS x;
    CREATE TABLE k (id INTEGER PRIMARY KEY DEFAULT nextval('s'), twice AS (id * 2));
    INSERT INTO k DEFAULT VALUES; CREATE VIEW v AS FROM k; COMMENT ON TABLE k IS 'keys';
    CREATE TABLE every_type AS FROM test_all_types();
    CREATE TABLE loose AS SELECT {'b': 1, 'a': ['x']}::VARIANT AS a FROM range(3);
  )sql";
  const std::string in_wal = "PRAGMA disable_checkpoint_on_shutdown;";
  return {
      new_value("Collation", "TEXT COLLATE nocase", "'a'", "'A'", "'A'"),
      new_value("AfterNul", "TEXT", "'a' || chr(0) || 'b'", "'a' || chr(0) || 'c'", "t: 1"),
      new_value("SignOfANestedZero", "STRUCT(x DOUBLE[])", "{x: [1, 0]}",
                "{x: [1, '-0.0'::DOUBLE]}", "-0.0"),
      new_value("MemberOfANestedUnion", either + "[]", "[union_value(a := 1)]",
                "[union_value(b := 1)]", unseen),
      new_value("TypeInAVariant", "VARIANT", "1", "'1'", unseen),
      new_value("WidthInAVariant", "VARIANT", "{x: 1}", "{x: 1::BIGINT}", unseen),
      {"OrderOfRows", plain, "CREATE OR REPLACE TABLE t AS FROM t ORDER BY a DESC", "order"},
      {"OneOfTwoRowsDeleted", in_wal + plain + "DELETE FROM t WHERE a = 0",
       "INSERT INTO t VALUES (1); DELETE FROM t WHERE rowid = (SELECT min(rowid) FROM t)", "order"},
      {"Sequence", "CREATE SEQUENCE s", "SELECT nextval('s')", "sequence s"},
      {"Comment", plain, "COMMENT ON COLUMN t.a IS ''", "comment on column t.a"},
      {"DefaultOfAMacro", "CREATE MACRO m(x := 1) AS x", "CREATE OR REPLACE MACRO m(x := 2) AS x",
       "macro m"},
      {"Type", "CREATE TYPE e AS STRUCT(a INTEGER)",
       "DROP TYPE e; CREATE TYPE e AS STRUCT(a BIGINT)", "type e"},
      {"ConstantInAView", "CREATE VIEW v AS SELECT 1.0 AS a",
       "CREATE OR REPLACE VIEW v AS SELECT 1e0 AS a", "view v"},
      {"Compression", "CREATE TABLE t (a TEXT)",
       "CREATE OR REPLACE TABLE t (a TEXT USING COMPRESSION uncompressed)", "DDL does not show"},
      {"ConstantInAGeneratedColumn", "CREATE TABLE t (a INTEGER, b TEXT AS (a * 0.1))",
       "CREATE OR REPLACE TABLE t (a INTEGER, b TEXT AS (a * 1e-1))", "DDL does not show"},
      {"ConstantInACheck", "CREATE TABLE t (a INTEGER CHECK (a * 0.1 <> 0.3))",
       "CREATE OR REPLACE TABLE t (a INTEGER CHECK (a * 1e-1 <> 0.3))", "DDL does not show"},
      {"StorageVersion", plain, in_newest_format("CREATE TABLE u (a INTEGER); DROP TABLE u"),
       "storage_version"},

      {"CheckpointOfEveryKind", in_newest_format(objects),
       "CREATE TABLE u (a INTEGER); DROP TABLE u; CHECKPOINT", ""},
      {"WriteThatWasTakenBackInTheWal", plain,
       in_wal + "UPDATE t SET a = a + 1; UPDATE t SET a = a - 1", ""},
      {"TablesMadeAgain", in_newest_format(objects),
       in_wal + "CREATE OR REPLACE TABLE every_type AS FROM every_type;"
                "CREATE OR REPLACE TABLE loose AS FROM loose",
       ""},
      {"DefinitionsFromTheWal",
       "CREATE TYPE e AS ENUM ('a'); CREATE SEQUENCE s; CREATE TABLE t (a e, b INTEGER DEFAULT "
       "nextval('s'))",
       in_wal + "CREATE OR REPLACE TABLE  t  (a e,  b INTEGER DEFAULT nextval('s'))", ""},
      {"ConstraintsFromTheWal",
       "CREATE TABLE t (a INTEGER PRIMARY KEY CHECK (a > 0), b TEXT UNIQUE)",
       in_wal + "CREATE OR REPLACE TABLE  t  (a INTEGER PRIMARY KEY CHECK (a>0), b TEXT UNIQUE)",
       ""},
      {"NewRowids", "CREATE TABLE t AS FROM range(9000) AS r(a); DELETE FROM t WHERE a % 3 = 0",
       "CREATE OR REPLACE TABLE t AS FROM t", ""}};
}

class DuckdbEquality : public EqualityTest {};

INSTANTIATE_TEST_SUITE_P(Changes, DuckdbEquality, testing::ValuesIn(later_changes_in_duckdb()),
                         testing::PrintToStringParamName());

TEST_P(DuckdbEquality, DiffCommitAndUndoAgree) {
  check("duckdb");
}

}  // namespace
}  // namespace agents::test
