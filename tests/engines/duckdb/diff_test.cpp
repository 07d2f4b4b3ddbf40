#include <fmt/core.h>

#include "engines/duckdb/shop.hpp"

namespace agents::test {
namespace {

class DuckdbDiff : public DuckdbShop {
 protected:
  [[nodiscard]] DatabaseChanges changes_by(const std::string& script) const {
    const std::string id = checkpoint("shop");
    change(script);
    return changes_since(id).database;
  }

  // A line for each object, detail and table: "modified table t", "t +1 -0 ~2".
  [[nodiscard]] std::vector<std::string> summary_of(const std::string& script) const {
    const DatabaseChanges changes = changes_by(script);
    std::vector<std::string> lines;
    for (const ObjectChange& object : changes.objects) {
      lines.push_back(fmt::format("{} {} {}", to_string(object.kind), object.type, object.name));
      lines.insert(lines.end(), object.details.begin(), object.details.end());
    }
    for (const TableChange& table : changes.tables) {
      lines.push_back(
          fmt::format("{} +{} -{} ~{}", table.name, table.inserted, table.deleted, table.updated));
    }
    return lines;
  }
};

TEST_F(DuckdbDiff, ShowsEveryKindOfObject) {
  change("CREATE MACRO tax(x, rate := 2) AS x * rate");
  EXPECT_THAT(
      summary_of(R"sql(
      CREATE SCHEMA s; CREATE TYPE s.mood AS ENUM ('a'); CREATE VIEW v AS SELECT 1;
      COMMENT ON COLUMN items.name IS 'short'; CREATE INDEX by_name ON items (name);
      CREATE OR REPLACE MACRO tax(x, rate := 3) AS x * rate;
      CREATE TABLE s.t AS SELECT nextval('ids') AS n FROM range(2);
    )sql"),
      ElementsAre("added index by_name", "modified sequence ids",
                  "added comment on column items.name", "added schema s", "added type s.mood",
                  "added table s.t", "modified macro tax", "added view v", "s.t +2 -0 ~0"));
  const ObjectChange sequence = changes_by("CREATE TABLE n AS SELECT nextval('ids')").objects.at(0);
  EXPECT_EQ(sequence.before, "START 6");
  EXPECT_EQ(sequence.after, "START 7");
}

TEST_F(DuckdbDiff, SeesWhatSqlCallsEqual) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"TEXT COLLATE nocase", "'a'", "'A'"},
      {"DOUBLE", "0", "'-0.0'"},
      {"INTERVAL", "'1 month'", "'30 days'"},
      {"TEXT[]", "['NULL']", "[NULL]"},
      {"TEXT[]", "['a, b']", "['a', 'b']"},
      {"TEXT", "''", "NULL"},
      {"UNION(a INTEGER, b INTEGER)", "union_value(a := 1)", "union_value(b := 1)"}};
  for (const auto& [type, before, after] : cases) {
    const std::string create =
        "CREATE OR REPLACE TABLE t (id INTEGER PRIMARY KEY, x {}); INSERT INTO t VALUES (1, {})";
    change(fmt::format(fmt::runtime(create), type, before));
    EXPECT_THAT(summary_of(fmt::format(fmt::runtime(create), type, after)),
                ElementsAre("t +0 -0 ~1"))
        << type;
  }
}

TEST_F(DuckdbDiff, ComparesEveryType) {
  change("CREATE TABLE t AS SELECT * EXCLUDE (geometry) FROM test_all_types()");
  EXPECT_THAT(summary_of("CREATE OR REPLACE TABLE t AS FROM t"), IsEmpty());
  EXPECT_THAT(summary_of("CREATE OR REPLACE TABLE t AS FROM t ORDER BY rowid DESC"),
              ElementsAre("modified table t", HasSubstr("their order")));
  EXPECT_THAT(summary_of("DELETE FROM t WHERE bool"), ElementsAre("t +0 -1 ~0"));
}

TEST_F(DuckdbDiff, FoldingTheWalIsNoChangeAndANewOrderChangesNoRow) {
  change_in_wal("CREATE TABLE t AS SELECT i % 3 AS rowid, 'nan'::DOUBLE FROM range(9) AS r(i)");
  EXPECT_THAT(summary_of("CHECKPOINT"), IsEmpty());
  EXPECT_THAT(summary_of("CREATE OR REPLACE TABLE t AS FROM t ORDER BY 1"),
              ElementsAre("modified table t", HasSubstr("their order")));
}

TEST_F(DuckdbDiff, ReadsAWalThatCannotBeReplayedReadOnly) {
  EXPECT_THAT(summary_of("PRAGMA disable_checkpoint_on_shutdown;"
                         "CREATE INDEX by_name ON items (name); DELETE FROM items WHERE id = 1"),
              ElementsAre("added index by_name", "items +0 -1 ~0"));
  EXPECT_THAT(db().query("FROM items"), fails_with(kEngine, "--data CHECKPOINT"));
  must(db().write("", "CHECKPOINT"));
  EXPECT_THAT(must(db().query("FROM items")).rows, SizeIs(2));
}

TEST_F(DuckdbDiff, CountsExactlyInATableOfSeveralRowGroups) {
  change("CREATE TABLE t AS SELECT i, 5 AS same, 'n' || i AS name FROM range(500000) AS r(i)");
  EXPECT_THAT(summary_of("UPDATE t SET name = 'x' WHERE i IN (245759, 245760, 499999)"),
              ElementsAre("t +0 -0 ~3"));
  EXPECT_THAT(summary_of("UPDATE t SET same = 6 WHERE i BETWEEN 368640 AND 491519"),
              ElementsAre("t +0 -0 ~122880"));
  EXPECT_THAT(
      summary_of("PRAGMA disable_checkpoint_on_shutdown; UPDATE t SET i = NULL WHERE i = 9"),
      ElementsAre("t +0 -0 ~1"));
  EXPECT_THAT(summary_of("DELETE FROM t WHERE i = 7; INSERT INTO t VALUES (-1, 5, 'new')"),
              ElementsAre("t +1 -1 ~0"));
  // This frees a row group, so DuckDB numbers the later rows anew.
  const TableChange rows = changes_by("DELETE FROM t WHERE rowid < 122880").tables.at(0);
  EXPECT_EQ(rows.deleted, 122879);
  EXPECT_EQ(rows.total(), rows.deleted);
  EXPECT_THAT(rows.rows, SizeIs(DiffLimits().max_rows));
}

TEST_F(DuckdbDiff, FollowsRenamesAndChangesOfType) {
  change("CREATE TABLE t AS FROM items");
  EXPECT_THAT(summary_of("ALTER TABLE t RENAME price TO cost; ALTER TABLE t ALTER id TYPE BIGINT"),
              ElementsAre("modified table t", "column price renamed to cost",
                          "column id changed from INTEGER to BIGINT"));
  EXPECT_THAT(summary_of("ALTER TABLE t RENAME TO u; DELETE FROM u WHERE id = 1"),
              ElementsAre("removed table t", "renamed to u", "added table u", "renamed from t",
                          "u +0 -1 ~0"));
  EXPECT_THAT(summary_of("ALTER TABLE u DROP cost; ALTER TABLE u ADD tag TEXT DEFAULT 'a';"
                         "UPDATE u SET tag = 'b' WHERE id = 2"),
              ElementsAre("modified table u", "column cost dropped, with 1 value", "cost was 7",
                          "column tag added: VARCHAR DEFAULT 'a'", "u +0 -0 ~1"));
}

TEST_F(DuckdbDiff, ABrokenViewOrBlockHidesNothingElse) {
  put("gone.csv", "a\n1\n");
  change("CREATE VIEW v AS FROM 'gone.csv'; CREATE TABLE t AS SELECT random() FROM range(1000000)");
  sh("rm gone.csv");
  const std::string id = checkpoint("shop");
  change("DELETE FROM items");
  flip_byte(path("shop.duckdb"), 0.5);
  const DatabaseChanges changes = changes_since(id).database;
  EXPECT_EQ(changes.tables.at(0).deleted, 3);
  EXPECT_THAT(changes.objects.at(0).details, ElementsAre(HasSubstr("cannot be compared")));
}

TEST_F(DuckdbDiff, ComparesRowsWithAnotherFile) {
  sh("cp shop.duckdb other.duckdb");
  change("UPDATE items SET price = 3 WHERE id = 1");
  EXPECT_TRUE(must(db().diff(path("other.duckdb").native())).no_change);
  const DiffResult result = must(db().diff(path("other.duckdb").native(), {.data = true}));
  EXPECT_EQ(result.changes.database.tables.at(0).rows.at(0).cells.at(0).after,
            Value(std::int64_t{2}));
}

TEST_F(DuckdbDiff, ComparesATableWithAQuoteInItsName) {
  change(R"(CREATE TABLE "12"" pipes" AS SELECT 1)");
  EXPECT_THAT(summary_of(R"(DELETE FROM "12"" pipes")"), ElementsAre("12\" pipes +0 -1 ~0"));
}

}  // namespace
}  // namespace agents::test
