#include <fmt/core.h>

#include <random>

#include "base/text.hpp"
#include "engines/sqlite/shop.hpp"

namespace agents::test {
namespace {

// "table ~ id=1 name:Ann>Bo".
std::string spell(const std::string& table, const RowChange& row) {
  std::string text = table;
  if (row.kind != ChangeKind::kModified) {
    text += row.kind == ChangeKind::kAdded ? " +" : " -";
    for (const CellChange& cell : row.cells) {
      text += " " + to_text(row.kind == ChangeKind::kAdded ? cell.after : cell.before);
    }
    return text;
  }
  text += " ~";
  for (const Cell& cell : row.key) text += fmt::format(" {}={}", cell.column, to_text(cell.value));
  for (const auto& [column, before, after] : row.cells) {
    text += fmt::format(" {}:{}>{}", column, to_text(before), to_text(after));
  }
  return text;
}

class SqliteDiff : public ShopTest {
 protected:
  // Object changes, then row changes, in words.
  [[nodiscard]] std::vector<std::string> effect_of(const std::string& script) const {
    const std::string id = checkpoint("shop");
    change(script);
    const DatabaseChanges changes = changes_since(id).database;
    std::vector<std::string> lines;
    for (const ObjectChange& object : changes.objects) {
      const std::string details = object.details.empty() ? "" : ": " + join(object.details, "; ");
      lines.push_back(
          fmt::format("{} {} {}{}", to_string(object.kind), object.type, object.name, details));
    }
    for (const TableChange& table : changes.tables) {
      EXPECT_EQ(table.rows.size(), table.total());
      for (const RowChange& row : table.rows) lines.push_back(spell(table.name, row));
    }
    return lines;
  }
};

TEST_F(SqliteDiff, ShowsRowsAndCellsOfATableWithAKey) {
  EXPECT_THAT(effect_of("UPDATE pets SET name = NULL WHERE id = 1; DELETE FROM pets WHERE id = 2;"
                        "INSERT INTO pets VALUES (9, 3, x'00ff');"),
              ElementsAre("pets ~ id=1 name:Rex>NULL", "pets - 2 1 Tom", "pets + 9 3 0x00ff"));
}

TEST_F(SqliteDiff, ShowsACascade) {
  EXPECT_THAT(effect_of("PRAGMA foreign_keys = ON; DELETE FROM owners WHERE id = 1;"),
              ElementsAre("owners - 1 Ann Oslo", "pets - 1 1 Rex", "pets - 2 1 Tom"));
}

TEST_F(SqliteDiff, CountsCopiesInATableWithoutAKey) {
  change("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, 'y');");
  EXPECT_THAT(effect_of("DELETE FROM t WHERE rowid = 1; VACUUM;"), ElementsAre("t - 1 x"));
  EXPECT_THAT(effect_of("UPDATE t SET b = 'z' WHERE a = 1;"),
              ElementsAre("t ~ a=1 b:x>z", "t ~ a=1 b:x>z"));
}

TEST_F(SqliteDiff, MatchesByKeyWhereverTheRowLies) {
  for (const std::string ending : {"", "WITHOUT ROWID"}) {
    change(
        "DROP TABLE IF EXISTS t; CREATE TABLE t (a TEXT COLLATE NOCASE, b, v, PRIMARY KEY (b DESC, "
        "a)) " +
        ending + "; INSERT INTO t VALUES ('k', 1, 'old'), ('L', 1, 'same'), ('m', 2, 'gone');");
    EXPECT_THAT(effect_of("REPLACE INTO t VALUES ('k', 1, 'new'), ('L', 1, 'same'), ('n', 3, "
                          "'in'); DELETE FROM t WHERE b = 2;"),
                ElementsAre("t ~ b=1 a=k v:old>new", "t - m 2 gone", "t + n 3 in"));
  }
}

TEST_F(SqliteDiff, FollowsRowsAcrossASchemaChange) {
  EXPECT_THAT(
      effect_of(
          "ALTER TABLE owners DROP COLUMN city; ALTER TABLE owners ADD COLUMN rank REAL DEFAULT 1;"
          "UPDATE owners SET rank = 5 WHERE id = 2; DELETE FROM owners WHERE id = 3;"),
      ElementsAre("modified table owners: column city dropped, with 2 values; city was 'Oslo' at "
                  "id=1; city was 'Rome' at id=3; column rank added: "
                  "REAL DEFAULT 1",
                  "owners ~ id=2 rank:NULL>5.0", "owners - 3 Cy Rome"));
  EXPECT_THAT(
      effect_of("ALTER TABLE pets RENAME name TO nick; UPDATE pets SET nick = 'R' WHERE id = 1;"),
      ElementsAre("modified table pets: column name renamed to nick", "pets ~ id=1 nick:Rex>R"));
  EXPECT_THAT(effect_of("CREATE TABLE n (nick TEXT, owner, id INT PRIMARY KEY) WITHOUT ROWID; "
                        "INSERT INTO n SELECT nick, owner, id"
                        " FROM pets WHERE id > 1; DROP TABLE pets; ALTER TABLE n RENAME TO pets;"),
              ElementsAre(HasSubstr("column id changed from INTEGER NOT NULL to INT NOT NULL"),
                          "pets - R 1 1"));
}

TEST_F(SqliteDiff, FollowsRowsIntoARenamedTableButNotIntoANewOne) {
  EXPECT_THAT(effect_of("ALTER TABLE pets RENAME TO animals; DELETE FROM animals WHERE id = 3;"),
              ElementsAre("added table animals: renamed from pets",
                          "removed table pets: renamed to animals", "animals - 3 2 Fin"));
  EXPECT_THAT(
      effect_of("DROP TABLE animals; CREATE TABLE toys (id INTEGER PRIMARY KEY, owner, name TEXT);"
                "INSERT INTO toys VALUES (1, 1, 'ball');"),
      ElementsAre("removed table animals", "added table toys", "animals - 1 1 Rex",
                  "animals - 2 1 Tom", "toys + 1 1 ball"));
}

TEST_F(SqliteDiff, SeesWhatIsEasyToMiss) {
  EXPECT_THAT(
      effect_of(
          "CREATE VIEW v AS SELECT 1; CREATE TRIGGER t AFTER DELETE ON pets BEGIN SELECT 1; END;"
          "PRAGMA user_version = 2; UPDATE pets SET owner = 2.0 WHERE id = 3; UPDATE "
          "sqlite_sequence SET seq = 9;"),
      ElementsAre("modified sequence owners", "added trigger t", "modified setting user_version",
                  "added view v", "pets ~ id=3 owner:2>2.0"));
  EXPECT_THAT(
      effect_of("INSERT INTO pets VALUES (8, 1, 'x'); DELETE FROM pets WHERE id = 8; VACUUM;"),
      IsEmpty());
}

TEST_F(SqliteDiff, SeesAChangeInTheTailOfALongRow) {
  change(
      "CREATE TABLE docs (id INTEGER PRIMARY KEY, body); INSERT INTO docs VALUES (1, "
      "printf('%.*c', 90000, 'a'));");
  EXPECT_THAT(effect_of("UPDATE docs SET body = substr(body, 2) || 'b';"),
              ElementsAre(testing::EndsWith("aab")));
}

TEST_F(SqliteDiff, ShowsVirtualTablesAndNotTheirStorage) {
  change(
      "CREATE VIRTUAL TABLE f USING fts5(body); CREATE VIRTUAL TABLE box USING rtree(id, low, "
      "high);"
      "CREATE VIRTUAL TABLE bare USING fts5(body, content = ''); INSERT INTO f VALUES ('fox'); "
      "INSERT INTO box VALUES (1, 1, 2);");
  EXPECT_THAT(effect_of("UPDATE f SET body = 'hen'; DELETE FROM box;"),
              ElementsAre("box - 1 1.0 2.0", "f ~ body:fox>hen"));
  EXPECT_THAT(effect_of("INSERT INTO f (f) VALUES ('rebuild');"),
              ElementsAre("modified table f: its stored index differs"));
  EXPECT_THAT(effect_of("INSERT INTO bare VALUES ('x');"), ElementsAre("bare + NULL"));
}

TEST_F(SqliteDiff, HandlesOddNamesAndAnApplicationsOwnCollation) {
  change(
      R"sql(CREATE TABLE "a""b" (rowid, "c d" TEXT COLLATE uint PRIMARY KEY, twice AS (rowid * 2));
               INSERT INTO "a""b" VALUES (5, 'k');)sql");
  EXPECT_THAT(effect_of(R"(UPDATE "a""b" SET rowid = 6;)"), ElementsAre("a\"b ~ c d=k rowid:5>6"));
}

TEST_F(SqliteDiff, BoundsTheRowsButNotTheCounts) {
  change("CREATE TABLE t AS SELECT value AS v FROM generate_series(1, 3000);");
  const std::string id = checkpoint("shop");
  change("UPDATE t SET v = -v WHERE v <= 1000; DELETE FROM t WHERE v > 2500; DROP TABLE pets;");
  const auto tables =
      must(workspace().diff(id, {}, {.limits = {.max_rows = 2}})).resources.at(0).database.tables;
  ASSERT_THAT(tables, SizeIs(2));
  EXPECT_EQ(std::tuple(tables[0].deleted, tables[0].rows.size()), std::tuple(3U, 2U));
  EXPECT_EQ(std::tuple(tables[1].updated, tables[1].deleted, tables[1].rows.size()),
            std::tuple(1000U, 500U, 2U));
}

TEST_F(SqliteDiff, AgainstALocationComparesRowsOnlyOnRequest) {
  sh("cp shop.db copy.db; sqlite3 copy.db 'DELETE FROM pets WHERE id = 1'");
  EXPECT_TRUE(must(db().diff(path("copy.db").native())).no_change);
  const DiffResult with_rows = must(db().diff(path("copy.db").native(), {.data = true}));
  EXPECT_FALSE(with_rows.no_change);
  EXPECT_EQ(with_rows.hash, with_rows.other_hash);
  EXPECT_EQ(with_rows.changes.database.tables.at(0).deleted, 1);
}

std::string random_statement(std::mt19937& random) {
  const std::string table = "t" + std::to_string(random() % 3);
  const auto key = random() % 3000;
  const auto span = random() % 2 == 0 ? random() % 3 : random() % 400;
  const std::string some = fmt::format("k BETWEEN {} AND {}", key, key + span);
  const std::string text = fmt::format("printf('%.*c', {}, '{}')",
                                       random() % 8 == 0 ? 1500 : random() % 60, random() % 10);
  switch (random() % 8) {
    case 0: return fmt::format("DELETE FROM {} WHERE {};", table, some);
    case 1:
      return fmt::format("UPDATE {} SET v = replace(v, '{}', 'x') WHERE {};", table, random() % 10,
                         some);
    case 2: return fmt::format("UPDATE {} SET v = {} WHERE {};", table, text, some);
    case 3: return fmt::format("UPDATE OR IGNORE {} SET k = -k WHERE {};", table, some);
    case 4:
      return random() % 4 == 0
                 ? "VACUUM;"
                 : fmt::format("DROP INDEX IF EXISTS i; CREATE INDEX i ON {} (v);", table);
    default:
      return fmt::format("REPLACE INTO {} SELECT value, {} FROM generate_series({}, {});", table,
                         text, key, key + span);
  }
}

// The shortcut over pages must count what SQL over both whole databases counts.
TEST_F(SqliteDiff, AgreesWithTheEngineOnRandomChangesAndRollsThemBack) {
  change(
      "PRAGMA page_size = 512; VACUUM; CREATE TABLE t0 (k INTEGER PRIMARY KEY, v); CREATE TABLE t1 "
      "(k INT PRIMARY KEY, v);"
      "CREATE TABLE t2 (k INT PRIMARY KEY, v) WITHOUT ROWID; INSERT INTO t0 SELECT value, 'v' FROM "
      "generate_series(1, 3000);"
      "INSERT INTO t1 SELECT * FROM t0; INSERT INTO t2 SELECT * FROM t0;");
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a failure must repeat.
  for (int round = 0; round < 60; ++round) {
    const std::string id = checkpoint("shop");
    sh("cp shop.db old.db");
    std::string script;
    for (auto left = (random() % 4) + 1; left > 0; --left) {
      script += random_statement(random) + "\n";
    }
    SCOPED_TRACE(script);
    change(script);
    std::string counting = "ATTACH 'old.db' AS old;";
    for (const char* table : {"t0", "t1", "t2"}) {
      counting += fmt::format(
          "SELECT '{0}', sum(a.k IS NULL), sum(b.k IS NULL), total(a.v <> b.v) FROM old.{0} AS a"
          " FULL JOIN main.{0} AS b USING (k) WHERE a.v IS NOT b.v GROUP BY 1;",
          table);
    }
    std::string found;
    for (const TableChange& table : changes_since(id).database.tables) {
      found +=
          fmt::format("{}|{}|{}|{}.0\n", table.name, table.inserted, table.deleted, table.updated);
    }
    ASSERT_EQ(found, ask(counting));
    if (round % 3 != 0) continue;
    rollback(id);
    ASSERT_TRUE(state() == dump("old.db"));
  }
}

}  // namespace
}  // namespace agents::test
