#include <cmath>

#include "engines/duckdb/shop.hpp"

namespace agents::test {
namespace {

using DuckdbRead = DuckdbShop;

TEST_F(DuckdbRead, GivesExactValues) {
  const std::vector<std::pair<std::string, Value>> cases = {
      {"true", true},
      {"255::UTINYINT", std::int64_t{255}},
      {"9223372036854775001", std::int64_t{9223372036854775001}},
      {"sum(2)", std::int64_t{2}},
      {"18446744073709551615::UBIGINT", "18446744073709551615"},
      {"'-170141183460469231731687303715884105728'::HUGEINT",
       "-170141183460469231731687303715884105728"},
      {"1.50::DECIMAL(10, 2)", "1.50"},
      {"0.1234567890123::DOUBLE", 0.1234567890123},
      {"0.1::FLOAT", 0.1},
      {"'-inf'::DOUBLE", -HUGE_VAL},
      {R"('\xC3\x28\xFF\x00'::BLOB)", Bytes{std::string("\xc3\x28\xff\0", 4)}},
      {"'a' || chr(0) || 'é, and too long to be inline'",
       std::string("a\0", 2) + "é, and too long to be inline"},
      {"'101'::BIT", "101"},
      {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {"TIMESTAMP_NS '2025-03-09 14:05:00.123456789'", "2025-03-09 14:05:00.123456789"},
      {"TIMETZ '14:05:00+02'", "14:05:00+02"},
      {"INTERVAL '1 month 2 days'", "1 month 2 days"},
      {R"('{"n": 9223372036854775001}'::JSON)", R"({"n": 9223372036854775001})"},
      {"{a: ['x, y', NULL], b: MAP {1: 2}}", "{'a': ['x, y', NULL], 'b': {1=2}}"},
      {"NULL::DATE", Null()}};
  for (const auto& [expression, expected] : cases) {
    EXPECT_EQ(row_of("SELECT " + expression).at(0), expected) << expression;
  }
  EXPECT_TRUE(std::isnan(std::get<double>(row_of("SELECT 'nan'::FLOAT").at(0))));
}

TEST_F(DuckdbRead, SpellsEveryTypeAsDuckdbDoes) {
  const QueryResult values = must(db().query("FROM test_all_types()"));
  const QueryResult text = must(db().query("SELECT COLUMNS(*)::TEXT FROM test_all_types()"));
  const Row types = row_of("SELECT typeof(COLUMNS(*)) FROM test_all_types()");
  ASSERT_THAT(values.rows, SizeIs(3));
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& type = values.columns.types.at(i);
    EXPECT_EQ(Value(type), types[i]);
    if (type == "BLOB") continue;
    for (std::size_t row = 0; row < values.rows.size(); ++row) {
      EXPECT_EQ(to_text(values.rows[row][i]), to_text(text.rows[row][i])) << type;
    }
  }
}

TEST_F(DuckdbRead, KeepsValuesWithTheirRowsAcrossChunks) {
  const QueryResult result = must(db().query(
      "SELECT [i], i, nullif(i, 4999)::DECIMAL(9, 1) FROM range(9000) AS t(i) ORDER BY i DESC"));
  ASSERT_THAT(result.rows, SizeIs(9000));
  for (std::int64_t i = 8999; const Row& row : result.rows) {
    const std::string digits = std::to_string(i);
    ASSERT_EQ(row, Row({"[" + digits + "]", i, i == 4999 ? Value() : digits + ".0"}));
    --i;
  }
}

TEST_F(DuckdbRead, ReportsAnErrorThatComesAfterTheFirstRows) {
  EXPECT_THAT(db().query("SELECT CASE WHEN i < 900000 THEN i ELSE error('late') END"
                         " FROM range(1000000) AS t(i)",
                         {.max_rows = 1'000'000}),
              fails_with(kEngine, "late"));
}

TEST_F(DuckdbRead, RunsEveryKindOfQuery) {
  put("more.csv", "a,b\n1,2\n");
  for (const std::string& query : std::vector<std::string>{
           "SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY price) FROM items", "FROM items",
           "EXPLAIN SELECT 1", "EXPLAIN (ANALYZE, FORMAT json) FROM items", "EXPLAIN (SELECT 1)",
           "SHOW TABLES", "DESCRIBE items", "SUMMARIZE items", "PRAGMA table_info('items')",
           "CALL pragma_version()", "PIVOT items ON name USING sum(price)", "SELECT $$;$$, E'\\';'",
           "SELECT 'enable_logging' AS \"CHECKPOINT\" -- a comment",
           "FROM '" + path("more.csv").native() + "'"}) {
    EXPECT_THAT(must(db().query(query)).rows, Not(IsEmpty())) << query;
  }
  EXPECT_THAT(db().query("SELEC 1"), fails_with(kEngine, "syntax error"));
}

TEST_F(DuckdbRead, AQueryWritesNoFile) {
  change("CREATE VIEW logged AS FROM enable_logging(storage = 'file', storage_path = '" +
         path("out").native() + "')");
  const std::string before = sh("ls") + bytes();
  const std::string out = "'" + path("out").native() + "'";
  for (const std::string& query : std::vector<std::string>{
           "COPY items TO " + out, "COPY items TO '" + shop->location() + "'",
           "EXPLAIN ANALYZE COPY items TO " + out, "EXPORT DATABASE " + out, "ATTACH " + out,
           "SELECT 1 --\r; COPY items TO " + out + "; SELECT\n1", "FROM logged",
           "SELECT nextval('ids')", "FROM query('FROM enable_profiling()')", "CALL checkpoint()",
           "CHECKPOINT", "EXPLAIN ANALYZE DELETE FROM items", "SET threads = 1",
           "PRAGMA enable_profiling", "INSTALL httpfs"}) {
    const auto result = db().query(query);
    // A lexer that ends a comment at CR finds two statements there.
    EXPECT_THAT(result, testing::AnyOf(fails_with(kReadOnly, "can only read"),
                                       fails_with(kInvalidArgument, "one statement")))
        << query;
  }
  EXPECT_EQ(sh("ls") + bytes(), before);
}

TEST_F(DuckdbRead, SeesTheWalAndLeavesItAlone) {
  change_in_wal("DELETE FROM items WHERE id > 1");
  const std::string before = bytes();
  EXPECT_EQ(row_of("SELECT count(*) FROM items").at(0), Value(std::int64_t{1}));
  must(db().describe(""));
  must(db().read(""));
  EXPECT_EQ(bytes(), before);
  EXPECT_TRUE(fs::is_empty(path("home/scratch")));
}

TEST_F(DuckdbRead, DescribesTablesOfEverySchema) {
  change(R"sql(
    CREATE SCHEMA hr;
    CREATE TYPE hr.mood AS ENUM ('sad', 'it''s fine');
    CREATE TABLE hr.teams (site TEXT, number INTEGER, PRIMARY KEY (number, site));
    CREATE TABLE hr.staff (
      "a b" TEXT UNIQUE, moods hr.mood[] DEFAULT ['sad', 'sad'], site TEXT, team INTEGER NOT NULL,
      twice INTEGER AS (2 * team), FOREIGN KEY (team, site) REFERENCES hr.teams (number, site));
    CREATE INDEX by_name ON hr.staff (coalesce(lower("a b"), ','), "a b");
    CREATE TABLE "hr.teams" (x INTEGER);
    CREATE VIEW cheap AS SELECT name FROM items;
  )sql");
  EXPECT_THAT(must(db().list_children("")),
              ElementsAre(R"("hr"."teams")", "cheap", "hr.staff", "hr.teams", "items"));
  const TableInfo staff = must(db().describe("HR.Staff")).at(0);
  EXPECT_EQ(staff.columns.at(1).type, "hr.mood[]");
  EXPECT_FALSE(staff.columns.at(3).nullable);
  EXPECT_FALSE(staff.columns.at(3).generated);
  EXPECT_TRUE(staff.columns.at(4).generated);
  EXPECT_THAT(staff.indexes.at(0).columns, ElementsAre(R"(COALESCE(lower("a b"), ','))", "a b"));
  EXPECT_TRUE(staff.indexes.at(1).unique);
  EXPECT_THAT(staff.foreign_keys.at(0).columns, ElementsAre("team", "site"));
  EXPECT_THAT(staff.foreign_keys.at(0).referenced_columns, ElementsAre("number", "site"));
  EXPECT_THAT(must(db().describe(R"("hr"."teams")")).at(0).primary_key,
              ElementsAre("number", "site"));
  EXPECT_EQ(staff.foreign_keys.at(0).referenced_table, R"("hr"."teams")");
  EXPECT_TRUE(must(db().describe("main.items")).at(0).columns.at(0).auto_increment);
  EXPECT_EQ(must(db().describe("cheap")).at(0).type, "view");
}

TEST_F(DuckdbRead, PrintsDdlThatMakesTheSameSchema) {
  change(R"sql(
    DELETE FROM items;
    CREATE SCHEMA "odd one";
    CREATE TYPE "odd one".point AS STRUCT(x INTEGER, y INTEGER);
    CREATE SEQUENCE "odd one".down INCREMENT BY -2 MINVALUE -9 MAXVALUE 9 CYCLE;
    CREATE MACRO tax(amount, rate := 0.2) AS amount * rate, () AS 0;
    CREATE MACRO top(n := 3) AS TABLE FROM items LIMIT n;
    CREATE TABLE z (id INTEGER PRIMARY KEY, fee DOUBLE DEFAULT tax(5), p "odd one".point);
    CREATE TABLE a (z INTEGER REFERENCES z (id));
    CREATE VIEW "odd one".inner_view AS FROM top();
    CREATE VIEW a_view AS SELECT name FROM a, "odd one".inner_view;
    CREATE UNIQUE INDEX by_fee ON z ((fee + 1));
    COMMENT ON TABLE items IS 'it''s; sold';
    COMMENT ON COLUMN items.price IS 'in cents';
  )sql");
  const auto copy = make_duckdb_database(*this, "copy.duckdb");
  const std::string ddl = must(db().read("")).data;
  copy->sql(ddl);
  EXPECT_EQ(copy->dump(), shop->dump());
  EXPECT_THAT(ddl, HasSubstr("'in cents'"));
  EXPECT_TRUE(must(db().diff(copy->location())).no_change);
}

TEST_F(DuckdbRead, OpensNoOtherKindOfFile) {
  sql("lite.db", "CREATE TABLE t (x)");
  put("data.csv", "a,b\n1,2\n");
  put("empty", "");
  for (const char* file : {"lite.db", "data.csv", "empty"}) {
    EXPECT_THAT(workspace().add_resource({"duckdb", "shop/other", {{"path", {path(file)}}}}),
                fails_with(kDamaged, "is not a DuckDB database"));
  }
}

TEST_F(DuckdbRead, RefusesExcludes) {
  EXPECT_THAT(
      workspace().add_resource(
          {.type = "duckdb", .name = "shop/b", .fields = shop->fields(), .excludes = {{"i*"}}}),
      fails_with(kUnsupported, "--exclude"));
}

TEST_F(DuckdbRead, WithoutTheLibraryItSaysWhatToInstallAndStillRollsBack) {
  const std::string agents = "AGENTS_DUCKDB_LIBRARY=./missing.so agents ";
  const Finished listed = run(agents + "resource ls shop/db");
  EXPECT_EQ(listed.status, 1);
  EXPECT_THAT(listed.err, HasSubstr("install libduckdb.so"));
  const std::string before = shop->dump();
  const std::string id = sh(agents + "checkpoint shop");
  change("DROP TABLE items");
  EXPECT_THAT(sh(agents + "diff shop"), HasSubstr("its tables cannot be compared"));
  sh(agents + "rollback --yes " + id);
  EXPECT_EQ(shop->dump(), before);
}

}  // namespace
}  // namespace agents::test
