// What is particular to SQLite in a revert. The rules themselves are in tests/contract.

#include <set>

#include "base/text.hpp"
#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

struct Story {
  std::string name;
  std::string setup;
  std::string step;
  std::string later;
  std::string expected;  // A query that must agree with the replay, or the start of a conflict.

  friend std::ostream& operator<<(std::ostream& out, const Story& story) {
    return out << story.name;
  }
};

const std::string odd_rows =
    "(NULL), (2), (2.0), ('2'), (x'32'), (''), (x''), (-0.0), (9e999), (5e-324), (0.1 + 0.2), "
    "(1e308),"
    "(19.99), (-9223372036854775808), (CAST(x'ff00d8fe' AS TEXT)), (CAST(x'fffe4100' AS TEXT)),"
    "(CAST(x'00d841d8' AS TEXT)), ('\\N'), ('é😀'), ('a' || char(9, 13, 10, 0, 39) || '.b')";
const std::string read_exact_values =
    "SELECT rowid, typeof(v), iif(typeof(v) = 'real', hex(ieee754_to_blob(v)), hex(CAST(v AS "
    "BLOB))) FROM t";
const std::string indexed_posts = R"sql(
  CREATE TABLE posts (id INTEGER PRIMARY KEY, body);
  CREATE VIRTUAL TABLE f USING fts5(body, content = posts, content_rowid = id);
  CREATE TRIGGER i AFTER INSERT ON posts BEGIN INSERT INTO f (rowid, body) VALUES (new.id, new.body); END;
  CREATE TRIGGER d AFTER DELETE ON posts BEGIN
    INSERT INTO f (f, rowid, body) VALUES ('delete', old.id, old.body); END;
  INSERT INTO posts VALUES (1, 'red fox'), (2, 'red hen'), (3, 'grey owl');)sql";
const std::string find_red_posts =
    "INSERT INTO f (f, rank) VALUES ('integrity-check', 1); SELECT rowid, body FROM f('red')";

class SqliteStory : public WorldTest, public testing::WithParamInterface<Story> {
 protected:
  // Some settings can only be made in a new file.
  SqliteStory() { fs::remove(path(db.database().location())); }

  std::string play() const {
    db.database().sql(GetParam().setup + ";\nCREATE TABLE other (n);");
    const std::string from = checkpoint("shop");
    db.database().sql(GetParam().step + ";");
    const std::string to = checkpoint("shop");
    db.database().sql(GetParam().later + ";\nINSERT INTO other VALUES (1);");
    return from + ".." + to;
  }

  GuardedDatabase db{*this, "sqlite"};
};

std::vector<Story> stories_that_merge() {
  const auto odd_values = [](const std::string& name, const std::string& encoding) {
    return Story{name,
                 "PRAGMA encoding = '" + encoding + "'; CREATE TABLE t (v); INSERT INTO t VALUES " +
                     odd_rows + ", (7)",
                 "DELETE FROM t WHERE v IS NOT 7", "INSERT INTO t VALUES ('later')",
                 read_exact_values};
  };
  const std::string three =
      "CREATE TABLE t (\n  id INTEGER PRIMARY KEY,\n  \"a\" TEXT, -- why\n  b INT\n);"
      "INSERT INTO t VALUES (1, 'x', 1), (2, 'y', 2);";
  const std::string many =
      "CREATE TABLE t (k TEXT PRIMARY KEY, v); CREATE INDEX i ON t (v);"
      "INSERT INTO t SELECT 'k' || value, printf('%.*c', value % 90, 'x') FROM generate_series(1, "
      "5000);";
  return {
      odd_values("ValuesInUtf8", "UTF-8"),
      odd_values("ValuesInUtf16le", "UTF-16le"),
      odd_values("ValuesInUtf16be", "UTF-16be"),
      {"RowidsOfEqualRows", "CREATE TABLE t (a); INSERT INTO t VALUES (1), (1), (2), (1), (2), (3)",
       "DELETE FROM t WHERE rowid = 2; INSERT INTO t (rowid, a) VALUES (0, 2)",
       "INSERT INTO t VALUES (4)"},
      {"RowidsBesideAKey",
       "PRAGMA auto_vacuum = FULL; PRAGMA page_size = 512; PRAGMA journal_mode = WAL;" + many,
       "DELETE FROM t WHERE rowid BETWEEN 100 AND 900; UPDATE t SET v = 0 WHERE rowid % 1000 = 0;"
       "INSERT INTO t (rowid, k, v) SELECT -value, value, zeroblob(999) FROM generate_series(1, "
       "300)",
       "UPDATE t SET v = 1 WHERE rowid % 1000 = 1; INSERT INTO t VALUES ('later', 1)"},
      {"ARowidThatWasUsedAgain", "CREATE TABLE t (a); INSERT INTO t VALUES (1), (2), (3)",
       "DELETE FROM t WHERE a > 1", "INSERT INTO t VALUES (4)", "SELECT * FROM t ORDER BY a"},
      {"ARowidWithoutAName",
       "CREATE TABLE t (rowid, _rowid_, oid); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)",
       "DELETE FROM t WHERE oid = 1", "INSERT INTO t VALUES (3, 3, 3)",
       "SELECT * FROM t ORDER BY 1"},
      {"NullInAKey",
       "CREATE TABLE t (k TEXT PRIMARY KEY, v); INSERT INTO t VALUES (NULL, 1), (NULL, 1), ('a', "
       "1)",
       "DELETE FROM t WHERE rowid = 1", "INSERT INTO t VALUES (NULL, 2)"},
      {"WithoutRowid",
       "CREATE TABLE t (k TEXT COLLATE NOCASE, n, v, PRIMARY KEY (n DESC, k COLLATE BINARY)) "
       "WITHOUT ROWID;"
       "INSERT INTO t VALUES ('a', 1, 1), ('A', 1, 2), ('b', 2, 3); CREATE TABLE u (k PRIMARY KEY, "
       "v) WITHOUT ROWID;"
       "INSERT INTO u VALUES (1, 1), (2, 2)",
       "UPDATE t SET v = 9 WHERE v = 1; REPLACE INTO u VALUES (1.0, 5), (3, 3)",
       "DELETE FROM t WHERE v = 3"},
      {"GeneratedColumns",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, s AS (a + b) STORED, a, v AS (-a) UNIQUE, b);"
       "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2)",
       "UPDATE t SET a = a + 10; ALTER TABLE t ADD w AS (b)", "UPDATE t SET b = 7",
       "SELECT * FROM t"},
      {"ADroppedColumn", three, "ALTER TABLE t DROP a",
       "ALTER TABLE t ADD c DEFAULT 5; INSERT INTO t (id, b) VALUES (3, 3)"},
      {"ADroppedLastColumn", three, "ALTER TABLE t DROP b",
       "ALTER TABLE t ADD c; CREATE INDEX i ON t (c)"},
      {"AnAddedColumn", three, "ALTER TABLE t ADD c DEFAULT 'it''s'; CREATE INDEX i ON t (c)",
       "ALTER TABLE t ADD d; DELETE FROM t WHERE id = 1"},
      {"ARenamedColumn", three + "CREATE INDEX i ON t (b); CREATE VIEW v AS SELECT b FROM t",
       "ALTER TABLE t RENAME b TO c", "INSERT INTO t VALUES (3, 'z', 3)"},
      {"TheDefaultOfAColumnThatReturns",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a REAL DEFAULT '1', b TEXT DEFAULT (1 + 1), c "
       "DEFAULT word, d);"
       "INSERT INTO t VALUES (1, 5, 5, 5, 5)",
       "ALTER TABLE t DROP a; ALTER TABLE t DROP b; ALTER TABLE t DROP c",
       "INSERT INTO t (id) VALUES (2)"},
      {"TheOrderOfTheSchema",
       "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, a UNIQUE); INSERT INTO t VALUES (5, "
       "1); CREATE INDEX i ON t (a);"
       "CREATE TABLE u (a); CREATE TRIGGER one AFTER DELETE ON u BEGIN SELECT 1; END; CREATE VIEW "
       "v AS SELECT 1;"
       "CREATE TRIGGER two AFTER DELETE ON U BEGIN SELECT 2; END;"
       "CREATE TRIGGER three INSTEAD OF DELETE ON v BEGIN SELECT 3; END",
       "DROP TABLE t; DROP TRIGGER one; DROP VIEW v",
       "CREATE TABLE w (a); CREATE INDEX j ON u (a)"},
      {"TheFirstCounter", "",
       "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO t VALUES (1)", ""},
      {"NewStatistics", many, "ANALYZE", "INSERT INTO t VALUES ('later', 1)"},
      {"LostStatistics", many + "ANALYZE", "DROP INDEX i; DROP TABLE sqlite_stat1",
       "INSERT INTO t VALUES ('later', 1)"},
      {"Settings", "PRAGMA user_version = 1", "PRAGMA user_version = 2; PRAGMA application_id = 3",
       "", "PRAGMA user_version; PRAGMA application_id"},
      {"AVacuum", many, "DELETE FROM t WHERE rowid % 7 = 0", "VACUUM",
       "SELECT * FROM t ORDER BY k"},
      {"AnOldOrphan",
       "CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE c (p REFERENCES p, v, w);"
       "INSERT INTO c VALUES (7, 1, 1), (8, 1, 1), (9, 1, 1)",
       "DELETE FROM c WHERE p = 7; ALTER TABLE c DROP w", "INSERT INTO c (p) VALUES (10)"},
      {"AStringInDoubleQuotes", "CREATE TABLE t (id INTEGER PRIMARY KEY, a CHECK (a <> \"bad\"))",
       "ALTER TABLE t ADD b", "INSERT INTO t (id) VALUES (1)"},
      {"ACollationThatNoIndexNeeds",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a COLLATE uint); INSERT INTO t VALUES (1, 'x')",
       "UPDATE t SET a = 'y'; ALTER TABLE t ADD b", "INSERT INTO t (a) VALUES ('z')"},
      {"AVirtualTableAsAWhole",
       "CREATE VIRTUAL TABLE f USING fts5(a, content = ''); INSERT INTO f VALUES ('x');"
       "CREATE VIRTUAL TABLE g USING fts4(a); INSERT INTO g VALUES ('x')",
       "INSERT INTO f VALUES ('y'); DROP TABLE g; CREATE VIRTUAL TABLE r USING rtree(id, x, y)",
       ""},
      {"TheRowsOfVirtualTables",
       "CREATE VIRTUAL TABLE f USING fts5(a); CREATE VIRTUAL TABLE g USING fts4(a); CREATE VIRTUAL "
       "TABLE r USING rtree(id, x, y, +n);"
       "INSERT INTO f VALUES ('red fox'), ('red hen'); INSERT INTO g SELECT * FROM f; INSERT INTO "
       "r VALUES (1, 0.1, 0.2, 'n'), (2, 5, 6, 1)",
       "DELETE FROM f WHERE rowid = 1; UPDATE g SET a = 'owl'; DELETE FROM r WHERE id = 1",
       "INSERT INTO f VALUES ('red ant'); INSERT INTO g VALUES ('red ant'); INSERT INTO r VALUES "
       "(3, 0, 1, 2)",
       "INSERT INTO f (f) VALUES ('integrity-check'); INSERT INTO g (g) VALUES "
       "('integrity-check'); SELECT rtreecheck('r');"
       "SELECT rowid, * FROM f('red'); SELECT rowid, * FROM g WHERE g MATCH 'red'; SELECT * FROM r "
       "WHERE x < 2 ORDER BY id"},
      {"AnIndexOfAnotherTablesText", indexed_posts, "DELETE FROM posts WHERE id = 1",
       "INSERT INTO posts VALUES (4, 'red ant')", find_red_posts},
      {"SuchAnIndexThatReturns", indexed_posts, "DROP TRIGGER i; DROP TRIGGER d; DROP TABLE f",
       "INSERT INTO posts VALUES (4, 'red ant')", find_red_posts},
  };
}

class SqliteRevert : public SqliteStory {};

INSTANTIATE_TEST_SUITE_P(Stories, SqliteRevert, testing::ValuesIn(stories_that_merge()),
                         testing::PrintToStringParamName());

TEST_P(SqliteRevert, GivesTheHistoryWithoutTheStep) {
  const auto& [name, setup, step, later, query] = GetParam();
  const auto reverted = workspace().revert({play()});
  if (!reverted) FAIL() << testing::PrintToString(describe(conflicts_of(reverted)));
  sql("replay", setup + ";\nCREATE TABLE other (n);" + later + ";\nINSERT INTO other VALUES (1);");
  if (query.empty()) {
    EXPECT_EQ(db.dump(), dump("replay"));
  } else {
    const std::string checked = query + "; PRAGMA integrity_check;";
    EXPECT_EQ(db.database().sql(checked), sql("replay", checked));
  }
}

TEST_P(SqliteRevert, AScriptTakesTheStepAndTakesItBack) {
  // A script leaves the schema in another order, and cannot drop sqlite_sequence.
  const auto content = [&] {
    const std::string text =
        db.dump() +
        db.database().sql(GetParam().name.starts_with("Values") ? read_exact_values + ";" : "");
    std::multiset<std::string> lines;
    for (const std::string_view line : split(text, '\n')) lines.emplace(line);
    lines.erase("DELETE FROM sqlite_sequence;");
    return lines;
  };
  db.database().sql(GetParam().setup + ";\nCREATE TABLE other (n);");
  const std::string from = checkpoint("shop");
  const auto before = content();
  db.database().sql(GetParam().step + ";");
  const std::string to = checkpoint("shop");
  const auto after = content();
  db.database().sql(db.script(to, from));
  ASSERT_EQ(content(), before) << db.script(to, from);
  db.database().sql(db.script(from, to));
  ASSERT_EQ(content(), after) << db.script(from, to);
}

std::vector<Story> stories_that_conflict() {
  const std::string plain =
      "CREATE TABLE t (id INTEGER PRIMARY KEY, a); INSERT INTO t VALUES (1, 'a1'), (2, 'a2');";
  const std::string add = "ALTER TABLE t ADD b";
  const std::string insert = "INSERT INTO t VALUES (3, 'a3')";
  return {
      {"AnIndexInTheApplicationsOrder", plain + "CREATE INDEX i ON t (a COLLATE uint)",
       "UPDATE t SET a = 'a10' WHERE id = 1", insert,
       "schema t.*a collation that only the application has"},
      {"ACheckByTheApplication",
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a CHECK (a REGEXP 'a')); INSERT INTO t VALUES (1, "
       "'a')",
       "DELETE FROM t", insert, "schema t.*function"},
      {"AnIndexOnAQuotedColumn", plain, add, "CREATE INDEX i ON t (\"b\")", "schema t.*index i"},
      {"AViewOfAQuotedColumn", plain, add, "CREATE VIEW v AS SELECT \"b\" FROM t",
       "schema v.*no such column"},
      {"ACheckOfAQuotedColumn", plain, add, "ALTER TABLE t ADD c CHECK (\"b\" IS NOT 1)",
       "schema t.*no such column"},
      {"ATriggerOnTheColumn", plain, add,
       "CREATE TRIGGER g AFTER UPDATE ON t BEGIN SELECT new.b; END", "schema t.*trigger"},
      {"AForeignKeyOnTheIndex", plain, "CREATE UNIQUE INDEX i ON t (a)",
       "CREATE TABLE c (a REFERENCES t (a))", "schema c.*foreign key"},
      {"EqualRowsUnderAnIndex", plain + "CREATE UNIQUE INDEX i ON t (lower(a) DESC) WHERE id > 0",
       "DROP INDEX i", "INSERT INTO t VALUES (3, 'A1')", "constraint t id=3.*index i"},
      {"AChildThatIsSpeltOtherwise",
       "CREATE TABLE p (k TEXT COLLATE NOCASE PRIMARY KEY); CREATE TABLE c (id INTEGER PRIMARY "
       "KEY, k TEXT REFERENCES p)",
       "INSERT INTO p VALUES ('a')", "INSERT INTO c VALUES (1, 'A')",
       "constraint c id=1.*FOREIGN KEY"},
      {"AChildOfAnotherType",
       "CREATE TABLE p (a TEXT, b INT, PRIMARY KEY (a, b)); CREATE TABLE c (id INTEGER PRIMARY "
       "KEY, a, b, FOREIGN KEY (a, b) REFERENCES p)",
       "INSERT INTO p VALUES (1, 1)", "INSERT INTO c VALUES (1, 1, '1')",
       "constraint c id=1.*FOREIGN KEY"},
      {"AChildByTwoColumns",
       "CREATE TABLE p (a, b, PRIMARY KEY (a, b)) ; CREATE TABLE c (id PRIMARY KEY, a, b, FOREIGN "
       "KEY (a, b) REFERENCES p) WITHOUT ROWID",
       "INSERT INTO p VALUES (1, 1)", "INSERT INTO c VALUES (1, 1, 1)",
       "constraint c id=1.*FOREIGN KEY"},
      {"AnIndexWithoutItsText", "CREATE VIRTUAL TABLE f USING fts5(a, content = '')",
       "INSERT INTO f VALUES ('x')", "INSERT INTO f VALUES ('y')",
       "schema f.*only merges as a whole"},
      {"TheStorageOfAnUnknownModule",
       "CREATE TABLE v_data (id INTEGER PRIMARY KEY); PRAGMA writable_schema = ON;"
       "INSERT INTO sqlite_schema VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING "
       "vec0(a)')",
       "INSERT INTO v_data VALUES (1)", "INSERT INTO v_data VALUES (2)",
       "schema v.*only merges as a whole"},
      {"AVersionThatMovedOn", "", "PRAGMA user_version = 1", "PRAGMA user_version = 2",
       "schema user_version"},
      {"ThePageSize", plain, "PRAGMA page_size = 512; VACUUM", insert, "schema page_size"},
  };
}

class SqliteConflict : public SqliteStory {};

INSTANTIATE_TEST_SUITE_P(Stories, SqliteConflict, testing::ValuesIn(stories_that_conflict()),
                         testing::PrintToStringParamName());

TEST_P(SqliteConflict, IsNamedAndChangesNothing) {
  const std::string range = play();
  const std::string before = get(db.database().location());
  const Conflicts found = conflicts_of(workspace().revert({range}));
  ASSERT_THAT(describe(found), SizeIs(1));
  EXPECT_THAT(describe(found)[0] + " " + found.listed[0].reason,
              testing::ContainsRegex("^" + GetParam().expected));
  EXPECT_TRUE(get(db.database().location()) == before);
}

class SqlitePart : public WorldTest {
 protected:
  GuardedDatabase db{*this, "sqlite"};
};

TEST_F(SqlitePart, AFullTextIndexFollowsTheRowsThatGoBack) {
  db.run(indexed_posts);
  const std::string id = checkpoint("shop");
  db.run("DELETE FROM posts;");
  must(
      workspace().rollback(id, {.selection = {.tables = {"POSTS"}, .where = "id = 2 -- the hen"}}));
  EXPECT_EQ(db.rows(find_red_posts), "2|red hen");
}

TEST_F(SqlitePart, AConditionMayUseOtherTablesButNoMisspeltName) {
  db.run(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, a, b); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2);"
      "CREATE TABLE chosen (id); INSERT INTO chosen VALUES (2);");
  const std::string id = checkpoint("shop");
  db.run("UPDATE t SET a = 0; ALTER TABLE t DROP b;");
  const auto roll_back = [&](const std::string& where) {
    return workspace().rollback(id, {.selection = {.tables = {"t"}, .where = where}});
  };
  EXPECT_THAT(roll_back("\"idd\" <> 1"), fails_with(kInvalidArgument));
  EXPECT_THAT(roll_back("0) OR (1"), fails_with(kInvalidArgument));
  must(roll_back("id IN chosen AND b > 0"));
  EXPECT_EQ(db.rows("SELECT * FROM t"), "1|0 2|2");
}

TEST_F(SqlitePart, ADiffOfOneTableHasWhatBelongsToIt) {
  db.run("CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE TABLE u (a);");
  const std::string id = checkpoint("shop");
  db.run(
      "INSERT INTO t VALUES (1); CREATE INDEX i ON t (id); CREATE INDEX j ON u (a);"
      "CREATE TRIGGER g AFTER DELETE ON T BEGIN SELECT 1; END;");
  std::vector<std::string> names;
  const ChangeSet changes = must(workspace().diff(id, {}, {.selection = {.tables = {"t"}}}));
  for (const ObjectChange& object : changes.resources.at(0).database.objects) {
    names.push_back(object.type + " " + object.name);
  }
  EXPECT_THAT(names, ElementsAre("trigger g", "index i", "sequence t"));
}

TEST_F(SqlitePart, AWriteIsIsolatedInEachJournalModeWithTheVacuumThatEndsIt) {
  db.run("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2), (3);");
  for (const std::string mode : {"wal", "delete"}) {
    db.run("PRAGMA journal_mode = " + mode + "; CREATE TABLE gone (a);");
    const std::string before = db.dump();
    must(resource(db.name()).write("", "DELETE FROM t WHERE a = 1; VACUUM"));
    must(resource(db.name()).remove("gone"));
    for (const StepInfo& step : must(workspace().steps({.limit = 2}))) {
      EXPECT_TRUE(step.isolated) << mode << " " << step.kind;
      must(workspace().revert({step.id}));
    }
    EXPECT_EQ(db.dump(), before) << mode;
    db.run("DROP TABLE gone;");
  }
}

}  // namespace
}  // namespace agents::test
