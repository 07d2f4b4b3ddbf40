#include <cmath>

#include "agents/database_handler.hpp"
#include "engines/sqlite/shop.hpp"

namespace agents::test {
namespace {

using namespace std::string_literals;
using SqliteRead = ShopTest;

TEST_F(SqliteRead, AQueryWritesNowhere) {
  change(
      "CREATE TABLE tree_node (x); CREATE VIRTUAL TABLE f USING fts4(b); INSERT INTO f VALUES "
      "('a'); INSERT INTO f VALUES ('b');");
  const std::string bytes = get("shop.db");
  const std::string out = "'" + path("out.db").native() + "'";
  for (const std::string& sql :
       {"VACUUM INTO " + out, "ATTACH " + out + " AS o",
        "SELECT name FROM pets INTO OUTFILE " + out, "VACUUM"s, "BEGIN"s,
        "PRAGMA query_only = OFF"s, "PRAGMA user_version = 1"s, "PRAGMA journal_mode = WAL"s,
        "PRAGMA optimize"s, "ANALYZE"s, "INSERT INTO tree_node VALUES (1)"s,
        "SELECT optimize(f) FROM f"s, "SELECT load_extension('x')"s,
        "UPDATE sqlite_dbpage SET data = zeroblob(4096)"s}) {
    EXPECT_FALSE(db().query(sql).has_value()) << sql;
  }
  EXPECT_TRUE(get("shop.db") == bytes);
  EXPECT_EQ(sh("ls -A"), "home\nshop.db\n");
}

TEST_F(SqliteRead, EveryKindOfReadRuns) {
  change(
      "CREATE VIRTUAL TABLE f USING fts5(b); INSERT INTO f VALUES ('fox'); CREATE VIRTUAL TABLE r "
      "USING rtree(id, a, b);"
      "INSERT INTO r VALUES (1, 1, 2); CREATE VIRTUAL TABLE g USING fts4(b); INSERT INTO g VALUES "
      "('fox');");
  for (const char* sql :
       {"EXPLAIN SELECT 1", "EXPLAIN QUERY PLAN SELECT * FROM pets", "PRAGMA table_info(pets)",
        "PRAGMA journal_mode", "PRAGMA integrity_check", "SELECT * FROM pragma_table_info('pets')",
        "VALUES (1)", "SELECT * FROM f('fox')", "SELECT * FROM g WHERE g MATCH 'fox'",
        "SELECT * FROM r WHERE a < 5", "SELECT * FROM json_each('[1]')",
        "-- why\nSELECT rank() OVER (ORDER BY id), sqrt(4) FROM pets;"}) {
    const auto result = db().query(sql);
    EXPECT_TRUE(result && !result->rows.empty()) << sql << (result ? "" : describe(result.error()));
  }
}

TEST_F(SqliteRead, ValuesAreExact) {
  const QueryResult result =
      must(db().query("SELECT 9223372036854775001, 0.1234567890123, 9e999, x'00ff', x'', '', NULL, "
                      "'a' || char(0) || 'b'"));
  EXPECT_EQ(result.rows.at(0), (Row{std::int64_t{9223372036854775001}, 0.1234567890123, HUGE_VAL,
                                    Bytes{"\0\xff"s}, Bytes{}, ""s, Null{}, "a\0b"s}));
  EXPECT_THAT(must(db().query("SELECT name, 1.5 FROM pets")).columns.types,
              ElementsAre("TEXT", "REAL"));
}

TEST_F(SqliteRead, TheDdlRecreatesTheSchema) {
  change(
      "CREATE INDEX i ON pets (name) WHERE id > 1; CREATE VIRTUAL TABLE f USING fts5(b); CREATE "
      "VIEW v AS SELECT 1 -- why\n;"
      "CREATE TRIGGER t AFTER INSERT ON pets BEGIN SELECT 1; END;");
  const std::string ddl = must(db().read("ignored")).data;
  EXPECT_THAT(
      ddl, AllOf(HasSubstr("WHERE id > 1"), HasSubstr("CREATE TRIGGER"), Not(HasSubstr("f_data"))));
  sql("copy.db", ddl);
  EXPECT_TRUE(must(db().diff(path("copy.db").native())).no_change);
}

TEST_F(SqliteRead, DescribesKeysIndexesAndTriggers) {
  change(
      "CREATE TABLE t (a TEXT NOT NULL DEFAULT 'x', b NUMERIC(10,2), c AS (b * 2), o REFERENCES "
      "OWNERS ON DELETE SET NULL, PRIMARY KEY (b, a));"
      "CREATE UNIQUE INDEX i ON t (lower(a) DESC, b, substr(a, 1, 2)) WHERE b > (0);"
      "CREATE TRIGGER \"after\" UPDATE OF a ON t BEGIN SELECT 1; END; CREATE VIEW broken AS SELECT "
      "* FROM gone;");
  const TableInfo table = must(db().describe("T")).at(0);
  EXPECT_THAT(table.primary_key, ElementsAre("b", "a"));
  EXPECT_EQ(table.columns.at(0).default_value, "'x'");
  EXPECT_EQ(table.columns.at(1).type, "NUMERIC(10,2)");
  EXPECT_TRUE(table.columns.at(2).generated);
  EXPECT_THAT(table.indexes.at(0).columns, ElementsAre("lower(a)", "b", "substr(a, 1, 2)"));
  EXPECT_EQ(table.indexes.at(0).filter, "b > (0)");
  const ForeignKeyInfo& key = table.foreign_keys.at(0);
  EXPECT_EQ(key.referenced_table + key.referenced_columns.at(0) + key.on_delete,
            "ownersidSET NULL");
  EXPECT_EQ(table.triggers.at(0).timing + table.triggers.at(0).event, "BEFOREUPDATE");
  EXPECT_THAT(must(db().describe()).at(0).problem, HasSubstr("gone"));
}

TEST_F(SqliteRead, DrawsAnErDiagram) {
  change(
      R"(DROP TABLE pets; CREATE TABLE "a ""b" ("my id" INTEGER PRIMARY KEY REFERENCES owners, n NUMERIC(3,1));)");
  EXPECT_EQ(to_mermaid(must(db().describe())), R"(erDiagram
  "a #34;b" {
    INTEGER my_id PK, FK "my id"
    NUMERIC(3_1) n
  }
  "owners" {
    INTEGER id PK
    TEXT name
    TEXT city
  }
  "owners" ||--o| "a #34;b" : "my id"
)");
}

TEST_F(SqliteRead, AFileThatIsNoDatabaseIsRefusedAndKept) {
  put("shop.db", "just some notes");
  EXPECT_THAT(db().read(""), fails_with(kDamaged, "not a SQLite database"));
  EXPECT_THAT(db().write("", "CREATE TABLE t (x)"), fails_with(kDamaged));
  EXPECT_THAT(db().create_checkpoint(), fails_with(kDamaged));
  EXPECT_EQ(get("shop.db"), "just some notes");
}

TEST_F(SqliteRead, TheHandlerWorksWithoutAWorkspace) {
  const auto handler =
      must(DatabaseResourceHandler::create("sqlite", {.settings = {{"path", path("shop.db")}}}));
  EXPECT_THAT(must(handler->list_children("", {})), ElementsAre("owners", "pets"));
  EXPECT_THAT(DatabaseResourceHandler::create("abacus", {}), fails_with(kUnsupported));
}

}  // namespace
}  // namespace agents::test
