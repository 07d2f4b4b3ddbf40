// Database files in the merge of a folder.

#include "support/other_connection.hpp"
#include "tree/project.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class TreeDatabaseMerge : public ProjectTest {
 protected:
  TreeDatabaseMerge() {
    app("PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY, v);"
        "CREATE TABLE log (line); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string app(const std::string& script) const { return sql("src/app.db", script); }
  [[nodiscard]] std::string rows() const { return app("SELECT v FROM t; SELECT * FROM log"); }
  std::string step(const std::string& script) {
    return as_step(*this, "shop", [&] { app(script); });
  }
};

TEST_F(TreeDatabaseMerge, RowsMergeUnderTheDatabasesLock) {
  const std::string first = step("DELETE FROM t WHERE id = 1");
  OtherConnection other(*this, "src/app.db");
  other.run("INSERT INTO t VALUES (3, 'c')");
  const std::string second = step("UPDATE t SET v = 'bad' WHERE id = 2");
  BeforeWriting writer(
      [&] { EXPECT_THAT(run("sqlite3 src/app.db 'DELETE FROM t'").err, HasSubstr("locked")); });
  must(workspace().revert({first, second}, {}, writer.context()));
  EXPECT_EQ(other.run("SELECT v FROM t"), "a\nb\nc\n");
}

TEST_F(TreeDatabaseMerge, AConflictNamesTheFile) {
  const std::string id = step("UPDATE t SET v = 'bad'");
  app("UPDATE t SET v = 'good' WHERE id = 2");
  const auto refused = workspace().revert({id});
  ASSERT_THAT(conflicts_in(refused), ElementsAre(StartsWith("t: ")));
  EXPECT_EQ(refused.error().conflicts->listed[0].database, "app.db");
  EXPECT_EQ(must(workspace().revert({id}, {.on_conflict = OnConflict::kSkip})).conflicts.count, 1);
  EXPECT_EQ(rows(), "a\ngood\n");
}

TEST_F(TreeDatabaseMerge, ANewDatabaseGoesOnlyWithoutLaterRows) {
  const std::string id = as_step(*this, "shop", [&] { sql("src/new.db", "CREATE TABLE n (x)"); });
  sql("src/new.db", "INSERT INTO n VALUES (1)");
  EXPECT_THAT(conflicts_in(workspace().revert({id})), ElementsAre("new.db: it has changed since"));
  sql("src/new.db", "DELETE FROM n");
  must(workspace().revert({id}));
  EXPECT_FALSE(exists("src/new.db"));
}

TEST_F(TreeDatabaseMerge, OneThatWasRemovedAndMadeAnewIsOverwrittenInPlace) {
  const std::string id = must(src().remove("app.db")).step_id;
  OtherConnection other(*this, "src/app.db");
  other.run("PRAGMA journal_mode = WAL; CREATE TABLE fresh (x)");
  must(workspace().revert({id}, {.on_conflict = OnConflict::kOverwrite}));
  EXPECT_EQ(other.run("SELECT v FROM t"), "a\nb\n");
}

TEST_F(TreeDatabaseMerge, TablesAreChosenInsideTheFiles) {
  sql("src/still.db", "CREATE TABLE still (x)");
  const std::string id = checkpoint("shop");
  app("UPDATE t SET v = 'x'; INSERT INTO log VALUES ('kept')");
  sql("src/new.db", "CREATE TABLE n (x)");
  put("src/main.c", "kept");
  const auto return_to = [&](Selection chosen) {
    return workspace().rollback(id, {.selection = std::move(chosen)});
  };
  must(return_to({.tables = {"t"}, .where = "id = 1"}));
  EXPECT_EQ(rows() + get("src/main.c"), "a\nx\nkept\nkept");
  EXPECT_THAT(must(return_to({.tables = {"still"}})).restored, IsEmpty());
  EXPECT_THAT(return_to({.tables = {"n"}}), fails_with(kConflict, "as a whole"));
  EXPECT_THAT(return_to({.tables = {"t"}, .paths = {"still.db"}}), fails_with(kNotFound, "table"));
  must(return_to({.paths = {"app.db"}}));
  EXPECT_EQ(rows() + get("src/main.c"), "a\nb\nkept");
}

TEST_F(TreeDatabaseMerge, AVolatileTableStays) {
  must(workspace().add_resource(
      {.type = "directory", .name = "shop/src", .update = true, .volatiles = {{"*.db:log"}}}));
  must(workspace().revert({step("DELETE FROM t; INSERT INTO log VALUES ('kept')")}));
  EXPECT_EQ(rows(), "a\nb\nkept\n");
}

TEST_F(TreeDatabaseMerge, DuckdbMergesOnceItsProgramHasClosedIt) {
  const auto notes = make_database("duckdb", *this, "src/notes");
  notes->sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)");
  const std::string id = as_step(*this, "shop", [&] { notes->sql("DELETE FROM t"); });
  {
    OtherConnection open(*this, *notes);
    open.run("INSERT INTO t VALUES (2)");
    EXPECT_THAT(conflicts_in(workspace().revert({id})), ElementsAre(HasSubstr("keeps locked")));
  }
  must(workspace().revert({id}));
  EXPECT_EQ(notes->sql("SELECT id FROM t ORDER BY id"), "1\n2\n");
}

TEST_F(TreeDatabaseMerge, ACommitWaitsForANewDatabaseThatIsInUse) {
  const fs::path box = must(workspace().create_sandbox("shop/src", "try")).address;
  const auto notes = make_database("duckdb", *this, (box / "notes").lexically_relative(path("")));
  notes->sql("CREATE TABLE t (id INT)");
  OtherConnection open(*this, *notes);
  open.run("INSERT INTO t VALUES (1)");
  EXPECT_THAT(workspace().commit_sandbox("try"), fails_with(kBusy, "'notes'"));
}

TEST_F(TreeDatabaseMerge, AScriptIsForOneDatabase) {
  const std::string id = checkpoint("shop");
  sh("cp src/app.db copy.db");
  EXPECT_THAT(run("agents diff --sql " + id).err, HasSubstr("--path"));
  app("UPDATE t SET v = 'it''s'");
  put("src/main.c", "changed");
  sh("agents diff --sql " + id + " | sqlite3 -bail copy.db");
  EXPECT_EQ(dump("copy.db"), dump("src/app.db"));
  sql("src/new.db", "CREATE TABLE n AS SELECT 1 AS x");
  EXPECT_THAT(run("agents diff --sql " + id).err, AllOf(HasSubstr("--path"), HasSubstr("new.db")));
  sh("agents diff --sql --path new.db " + id + " | sqlite3 -bail made.db");
  EXPECT_EQ(dump("made.db"), dump("src/new.db"));
}

TEST_F(TreeDatabaseMerge, AScriptOfAStepNeedsNoFolder) {
  sh("cp src/app.db copy.db");
  const std::string id = step("DELETE FROM t WHERE id = 1");
  sh("mv src gone; agents show --sql " + id + " | sqlite3 -bail copy.db");
  EXPECT_EQ(dump("copy.db"), dump("gone/app.db"));
}

}  // namespace
}  // namespace agents::test
