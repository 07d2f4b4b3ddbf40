// What is particular to DuckDB in a revert and in `diff --sql`. The rules are in tests/contract.

#include "base/streams.hpp"
#include "base/text.hpp"
#include "engines/duckdb/shop.hpp"

namespace agents::test {
namespace {

struct History {
  std::string name;
  std::string setup;
  std::string step;
  std::string later;
  std::string probe;  // A query for what an export does not show.

  friend std::ostream& operator<<(std::ostream& out, const History& history) {
    return out << history.name;
  }
};

std::vector<History> duckdb_histories() {
  const std::string family = R"sql(
    CREATE TABLE p (id INTEGER PRIMARY KEY, mail TEXT UNIQUE, tags TEXT[], note TEXT);
    CREATE TABLE c (id INTEGER PRIMARY KEY, p INTEGER REFERENCES p (id));
    CREATE INDEX c_p ON c (p); COMMENT ON INDEX c_p IS 'by parent'; COMMENT ON COLUMN c.p IS 'p';
    INSERT INTO p VALUES (1, 'a', ['x'], 'n'), (2, 'b', [], 'n'), (3, 'c', NULL, 'n');
    INSERT INTO c VALUES (1, 1), (2, 2), (3, 3);)sql";
  const std::string every_type = R"sql(
    CREATE TABLE t AS SELECT row_number() OVER () AS id, * EXCLUDE (large_enum, medium_enum)
    FROM test_all_types();)sql";
  const std::string subtle = R"sql(
    ATTACH ':memory:' AS m; USE m; DETACH shop;
    ATTACH 'shop.duckdb' (STORAGE_VERSION 'latest'); USE shop;
    CREATE TABLE t (id INTEGER PRIMARY KEY, d DOUBLE USING COMPRESSION uncompressed,
                    i INTERVAL, s TEXT COLLATE nocase,
                    z STRUCT(x DOUBLE[]), u UNION(a INTEGER, b INTEGER)[], v VARIANT, n TEXT);
    INSERT INTO t SELECT i, if(i < 3, '-0.0', '1'), '1 month', 'a', {x: [1, '-0.0'::DOUBLE]},
        [union_value(a := 1)], 1, 'it''s;' || chr(10) || chr(0) || '\N' FROM range(6) AS r(i);)sql";
  const std::string show_subtle = "SELECT t::TEXT, union_tag(u[1])::TEXT, variant_typeof(v) FROM t";
  return {
      {"EveryType", every_type + "ALTER TABLE t ADD PRIMARY KEY (id)", "DELETE FROM t WHERE id < 3",
       "UPDATE t SET int = 5 WHERE id = 3"},
      {"EveryTypeWithoutAKey", every_type + "INSERT INTO t FROM t",
       "UPDATE t SET int = 1 WHERE id < 3", "DELETE FROM t WHERE id = 3"},
      {"ValuesThatSqlCallsEqual", subtle,
       "UPDATE t SET d = 5, i = '1 day' WHERE id = 0; UPDATE t SET d = 0, i = '30 days' WHERE id = "
       "0;"
       "UPDATE t SET s = 'A' WHERE id = 1; UPDATE t SET z = {x: [1, 0]} WHERE id = 2;"
       "UPDATE t SET u = [union_value(b := 1)] WHERE id = 3; DELETE FROM t WHERE id = 4;"
       "INSERT INTO t (id, v) VALUES (4, '1')",
       "UPDATE t SET n = 'later' WHERE id < 4", show_subtle + " ORDER BY id"},
      {"ParentsThatCannotBeUpdated", family,
       "DROP TABLE c; UPDATE p SET mail = 'x' || mail, tags = ['y'] WHERE id < 3;"
       "CREATE TABLE c (id INTEGER PRIMARY KEY, p INTEGER REFERENCES p (id));"
       "INSERT INTO c VALUES (1, 1), (2, 2), (3, 3)",
       "INSERT INTO c VALUES (4, 1); UPDATE p SET note = 'later'"},
      {"FamilyInserted", family,
       "INSERT INTO p (id) VALUES (4); INSERT INTO c VALUES (4, 4); UPDATE c SET p = 4 WHERE id = "
       "1",
       "INSERT INTO c VALUES (5, 2)"},
      {"FamilyDropped", family, "DROP TABLE c; DROP TABLE p", "CREATE TABLE other (a INTEGER)"},
      {"UniqueValuesSwapped",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT UNIQUE); INSERT INTO t VALUES (1, 'a'), (2, "
       "'b')",
       "DELETE FROM t; INSERT INTO t VALUES (1, 'b'), (2, 'a')", "INSERT INTO t VALUES (3, 'c')"},
      {"TreeInASchema",
       R"sql(CREATE SCHEMA s; CREATE TABLE s."a tree" (id INTEGER PRIMARY KEY, up INTEGER REFERENCES s."a tree" (id));
             INSERT INTO s."a tree" VALUES (9, NULL); INSERT INTO s."a tree" VALUES (8, 9);
             INSERT INTO s."a tree" VALUES (7, 8);)sql",
       R"sql(DELETE FROM s."a tree" WHERE id = 7; DELETE FROM s."a tree" WHERE id = 8)sql",
       R"sql(INSERT INTO s."a tree" VALUES (1, 9))sql",
       "SELECT count(*) FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"},
      {"ColumnCalledRowid", "CREATE TABLE t AS SELECT 7 AS rowid, i FROM range(4) AS r(i)",
       "DELETE FROM t WHERE i = 1; INSERT INTO t VALUES (0, 9)", "DELETE FROM t WHERE i = 2"},
      {"Columns",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER CHECK (a > 0), b DATE DEFAULT "
       "'2020-01-01',"
       " c TEXT USING COMPRESSION uncompressed); INSERT INTO t VALUES (1, 5, '1999-09-09', 'c');"
       "COMMENT ON COLUMN t.a IS 'five'",
       "ALTER TABLE t RENAME a TO z; ALTER TABLE t DROP b; ALTER TABLE t ADD e TEXT",
       "INSERT INTO t (id, c) VALUES (2, 'later'); CREATE INDEX t_c ON t (c)",
       "SELECT compression FROM pragma_storage_info('t') WHERE column_path = '[3]'"},
      {"GeneratedColumn",
       "CREATE TABLE t (id INTEGER, g TEXT AS (id * 1e-1), a TEXT); INSERT INTO t VALUES (3, 'a')",
       "DROP TABLE t", "CREATE TABLE other (a INTEGER)", "SELECT g FROM t"},
      {"ObjectsDropped",
       R"sql(CREATE SCHEMA s; CREATE TYPE s.e AS ENUM ('a', 'b'); CREATE SEQUENCE s.q INCREMENT BY -2;
             CREATE MACRO m(x, y := 2) AS x + y; CREATE MACRO tm(x) AS TABLE FROM range(x);
             CREATE TABLE s.t (id INTEGER DEFAULT nextval('s.q'), e s.e, n INTEGER DEFAULT m(1));
             INSERT INTO s.t (e) VALUES ('b'); CREATE VIEW v AS FROM s.t; COMMENT ON VIEW v IS 'v';
             COMMENT ON MACRO m IS 'm'; COMMENT ON SEQUENCE s.q IS 'q';)sql",
       "DROP VIEW v; DROP TABLE s.t; DROP SCHEMA s CASCADE; DROP MACRO m; DROP MACRO TABLE tm",
       "CREATE TABLE other (a INTEGER)"},
      {"ViewOfAFile",
       "COPY (SELECT 1 AS a) TO 'one.csv'; CREATE VIEW v AS SELECT a FROM read_csv('one.csv')",
       "DROP VIEW v", "CREATE TABLE other (a INTEGER)"},
      {"InTheWal", "CREATE TABLE t AS FROM range(9000) AS r(a); DELETE FROM t WHERE a % 3 = 0",
       "PRAGMA disable_checkpoint_on_shutdown; UPDATE t SET a = -a WHERE a < 9",
       "PRAGMA disable_checkpoint_on_shutdown; DELETE FROM t WHERE a % 7 = 3 AND a > 9"},
  };
}

class DuckdbRevert : public DuckdbShop {
 protected:
  // Gives the range that another program's change makes.
  std::string step(const std::string& script) const {
    const std::string before = checkpoint("shop");
    change(script);
    return before + ".." + checkpoint("shop");
  }

  std::vector<Conflict> conflicts_of(const std::string& range) const {
    const std::string before = bytes();
    const auto reverted = workspace().revert({range}, {.on_conflict = OnConflict::kOverwrite});
    EXPECT_THAT(reverted, fails_with(kConflict));
    EXPECT_EQ(bytes(), before);
    return reverted ? std::vector<Conflict>() : reverted.error().conflicts->listed;
  }

  std::string next_id() const { return shop->sql("SELECT nextval('ids')"); }
};

class DuckdbHistories : public DuckdbRevert, public testing::WithParamInterface<History> {};

INSTANTIATE_TEST_SUITE_P(Cases, DuckdbHistories, testing::ValuesIn(duckdb_histories()),
                         testing::PrintToStringParamName());

TEST_P(DuckdbHistories, ARevertAndAScriptLeaveTheStepOut) {
  const History& history = GetParam();
  const auto content = [&](const Database& database) {
    return database.dump() +
           database.sql(history.probe + ";SELECT tags::TEXT FROM duckdb_databases()");
  };
  change(history.setup);
  sh("mkdir copy; cp shop.duckdb copy");
  const auto copy = make_duckdb_database(*this, "copy/shop.duckdb");
  copy->sql(history.later);
  const std::string range = step(history.step);
  change(history.later);
  const std::string with_step = shop->dump();

  const std::string replaced = must(workspace().revert({range})).replaced_checkpoint_id;
  EXPECT_EQ(content(*shop), content(*copy));

  const std::string reverted = checkpoint("shop");
  const std::string without_step = shop->dump();
  for (const auto& [from, to, dump] :
       {std::tie(reverted, replaced, with_step), std::tie(replaced, reverted, without_step)}) {
    std::string script;
    must(workspace().diff_sql(from, to, append_to(script)));
    SCOPED_TRACE(script);
    copy->sql(script);
    EXPECT_EQ(copy->dump(), dump);
  }
}

TEST_F(DuckdbRevert, AStepOfManyRowsKeepsLaterWorkAndFindsConflicts) {
  change(R"sql(CREATE TABLE t (id INTEGER PRIMARY KEY, a DOUBLE, b TEXT); CREATE INDEX i ON t (b);
               INSERT INTO t SELECT i, i, NULL FROM range(100100) AS r(i))sql");
  const std::string range = step("UPDATE t SET a = -a WHERE id > 9");
  change(R"sql(DELETE FROM t WHERE id = 1; UPDATE t SET b = 'later' WHERE id = 20;
               UPDATE t SET a = 0.5 WHERE id = 30; INSERT INTO t VALUES (-1, 7, NULL))sql");
  const auto reverted = must(workspace().revert({range}, {.on_conflict = OnConflict::kSkip}));
  EXPECT_EQ(reverted.conflicts.count, 1);
  EXPECT_EQ(shop->sql(R"sql(FROM t WHERE a <> id OR b IS NOT NULL OR id = 1 ORDER BY id;
                            SELECT count(*) FROM t; SELECT index_name FROM duckdb_indexes()
                            WHERE table_name = 't')sql"),
            "-1|7.0|\n20|20.0|later\n30|0.5|\n100100\ni\n");
}

TEST_F(DuckdbRevert, MergesAFileInsideAFolder) {
  sh("mkdir app; cp shop.duckdb app; agents resource add directory app --path app");
  const auto inner = make_duckdb_database(*this, "app/shop.duckdb");
  const std::string before = checkpoint("app");
  inner->sql("UPDATE items SET price = 0; DELETE FROM items WHERE id = 2");
  const std::string range = before + ".." + checkpoint("app");
  const std::string later = "UPDATE items SET name = 'later' WHERE id = 1";
  inner->sql(later);
  change(later);
  must(workspace().revert({range}));
  EXPECT_EQ(inner->dump(), shop->dump());
}

TEST_F(DuckdbRevert, NamesTheRowsThatWouldBreakConstraints) {
  change(
      "CREATE TABLE p (id INTEGER PRIMARY KEY, a TEXT COLLATE nocase); CREATE UNIQUE INDEX u ON p "
      "(a);"
      "CREATE TABLE c (p INTEGER REFERENCES p (id)); INSERT INTO p VALUES (1, 'a'), (2, 'b')");
  const std::string range = step("DELETE FROM p; INSERT INTO p VALUES (3, 'c')");
  change("INSERT INTO p VALUES (4, 'a'), (5, 'B'); INSERT INTO c VALUES (3)");
  std::vector<std::string> rows;
  for (const Conflict& conflict : conflicts_of(range)) {
    rows.push_back(conflict.object + " " + to_text(conflict.key.at(0).value));
  }
  EXPECT_THAT(rows, testing::ElementsAre("c 3", "p 1"));
}

TEST_F(DuckdbRevert, KeepsWhatLaterDefinitionsUse) {
  const std::string range = step(
      "CREATE SCHEMA s; CREATE SEQUENCE q; CREATE MACRO m() AS 1;"
      "ALTER TABLE items ADD extra INTEGER");
  change(
      "CREATE TABLE s.t (a INTEGER DEFAULT nextval('q'), b INTEGER DEFAULT m());"
      "CREATE VIEW v AS SELECT extra FROM items");
  std::vector<std::string> objects;
  for (const Conflict& conflict : conflicts_of(range)) objects.push_back(conflict.object);
  EXPECT_THAT(objects, testing::UnorderedElementsAre("s", "s.t", "m", "v"));
}

TEST_F(DuckdbRevert, LowersASequenceOnlyWithItsWholeTable) {
  const std::string id = checkpoint("shop");
  const std::string range =
      step("INSERT INTO items (name) VALUES ('x'); DELETE FROM items WHERE id = 1");
  change("CREATE TABLE other (a INTEGER)");
  must(workspace().revert({range}));
  EXPECT_EQ(next_id(), "5\n");

  must(workspace().rollback(id, {.selection = {.tables = {"items"}}}));
  const DatabaseChanges left = changes_since(id).database;
  ASSERT_THAT(left.objects, testing::SizeIs(1));
  EXPECT_EQ(left.objects[0].name, "other");
  EXPECT_EQ(next_id(), "4\n");
}

TEST_F(DuckdbRevert, AConditionReachesNoFile) {
  const std::string id = checkpoint("shop");
  change("UPDATE items SET price = 0");
  put("one.csv", "id\n1\n");
  const auto roll_back = [&](const std::string& where) {
    return workspace().rollback(id, {.selection = {.tables = {"items"}, .where = where}});
  };
  for (const char* where : {"id IN (FROM 'one.csv')", "true); COPY items TO 'out.csv'; SELECT (1",
                            "id = nextval('ids')", "no_column"}) {
    EXPECT_THAT(roll_back(where), fails_with(kInvalidArgument)) << where;
  }
  EXPECT_FALSE(exists("out.csv"));
  must(roll_back("items.price > (SELECT min(price) FROM items) -- then"));
  EXPECT_EQ(shop->sql("SELECT price FROM items ORDER BY id"), "0\n7\n0\n");
}

TEST_F(DuckdbRevert, ADiffNamesTheTableOfEachPart) {
  const std::string id = checkpoint("shop");
  change(
      "CREATE INDEX i ON items (name); COMMENT ON INDEX i IS 'i'; SELECT nextval('ids');"
      "COMMENT ON COLUMN items.name IS 'n'; CREATE SEQUENCE loose");
  const DatabaseChanges changes = changes_since(id).database;
  ASSERT_THAT(changes.objects, testing::SizeIs(5));
  for (const ObjectChange& object : changes.objects) {
    EXPECT_EQ(object.table, object.name == "loose" ? "" : "items") << object.name;
  }
}

}  // namespace
}  // namespace agents::test
