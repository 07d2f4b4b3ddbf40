#include "engines/sqlite/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

using SqliteScript = ShopTest;

TEST_F(SqliteScript, AppliesNothingIfAStatementFailsAndNamesItsLine) {
  const std::string before = state();
  const std::string body = "ALTER TABLE owners DROP COLUMN city;\nUPDATE pets SET name = 'x';\n";
  const std::string failing = "INSERT INTO owners VALUES (1, 'twin');";
  const std::vector<std::string> scripts = {
      body + failing, "BEGIN; " + body + failing + "COMMIT;",
      "BEGIN; " + body + "COMMIT;" + failing,
      "PRAGMA journal_mode = OFF;" + body + "VACUUM;" + failing};
  for (const std::string& script : scripts) {
    EXPECT_THAT(db().write("", script),
                fails_with(kEngine,
                           "line 3: INSERT INTO owners VALUES (1, 'twin'): UNIQUE constraint "
                           "failed: owners.id | nothing was applied"));
    EXPECT_EQ(state(), before);
    EXPECT_EQ(OtherConnection(*this, "shop.db").run("BEGIN EXCLUSIVE; COMMIT"), "");
  }
  EXPECT_THAT(must(workspace().log()), IsEmpty());
}

TEST_F(SqliteScript, RefusesBrokenScriptsWhole) {
  const std::string before = state();
  EXPECT_THAT(db().write("", "DELETE FROM pets; SELEKT 1"), fails_with(kEngine, "syntax error"));
  EXPECT_THAT(db().write("", "BEGIN; DELETE FROM pets;"),
              fails_with(kInvalidArgument, "never committed"));
  EXPECT_THAT(db().write("", "DELETE FROM pets; COMMIT; SELEKT"),
              fails_with(kInvalidArgument, "no transaction is open"));
  EXPECT_THAT(db().write("", "DELETE FROM pets;\n.read x.sql"),
              fails_with(kUnsupported, "'.read'"));
  EXPECT_THAT(db().write("",
                         "DELETE FROM pets; INSERT OR ROLLBACK INTO owners VALUES (1, 'a', 'b'); "
                         "DELETE FROM owners"),
              fails_with(kEngine, "UNIQUE"));
  EXPECT_THAT(
      db().write("", "PRAGMA defer_foreign_keys = ON; INSERT INTO pets VALUES (7, 99, 'stray')"),
      fails_with(kEngine, "FOREIGN KEY constraint failed"));
  EXPECT_EQ(state(), before);
}

TEST_F(SqliteScript, HonoursItsOwnTransactions) {
  const WriteResult result = must(db().write(
      "",
      "BEGIN; DELETE FROM pets; ROLLBACK; SAVEPOINT s; DELETE FROM pets WHERE id = 1; RELEASE s"));
  EXPECT_EQ(result.rows_affected, 1);
  EXPECT_EQ(ask("SELECT count(*) FROM pets"), "2\n");
}

TEST_F(SqliteScript, RebuildingAParentWithForeignKeysOffKeepsTheChildren) {
  const std::string rebuild =
      "CREATE TABLE n (id INTEGER PRIMARY KEY, name, city); INSERT INTO n SELECT * FROM owners;"
      "DROP TABLE owners; ALTER TABLE n RENAME TO owners;";
  for (const std::string& script : {rebuild, "PRAGMA foreign_keys=OFF;" + rebuild,
                                    "BEGIN; PRAGMA main.foreign_keys(0);" + rebuild + "COMMIT;",
                                    "CREATE TABLE first (x); PRAGMA foreign_keys = 'no'; BEGIN;" +
                                        rebuild + "COMMIT; PRAGMA foreign_keys=ON"}) {
    must(db().write("", script));
    EXPECT_EQ(ask("SELECT count(*) FROM pets"), "3\n") << script;
  }
  must(db().write("", "DELETE FROM owners WHERE id = 1"));
  EXPECT_EQ(ask("SELECT count(*) FROM pets"), "1\n");
}

TEST_F(SqliteScript, RunsWhatCannotRunInATransaction) {
  must(db().write("",
                  "PRAGMA synchronous = OFF; PRAGMA page_size = 1024; DELETE FROM pets; VACUUM; "
                  "PRAGMA journal_mode = WAL; DELETE FROM owners"));
  EXPECT_EQ(ask("PRAGMA page_size; PRAGMA journal_mode; SELECT count(*) FROM owners"),
            "1024\nwal\n0\n");
  const std::string copy = "VACUUM INTO '" + path("copy.db").native() + "';";
  EXPECT_THAT(db().write("", "DELETE FROM pets;" + copy + "DELETE FROM pets"),
              fails_with(kInvalidArgument, "start or the end"));
  EXPECT_THAT(must(db().write("", copy)).warnings, ElementsAre(HasSubstr("copy.db")));
  EXPECT_THAT(db().write("", "DROP TABLE pets;" + copy),
              fails_with(kEngine, "the rest of the script was applied"));
  must(workspace().undo("shop"));
  EXPECT_THAT(must(db().list_children("")), Contains("pets"));
}

TEST_F(SqliteScript, LoadsADumpHoweverItWasSaved) {
  change(
      "CREATE VIRTUAL TABLE f USING fts5(body); INSERT INTO f VALUES ('café'); CREATE VIEW v "
      "AS\nSELECT 1;"
      "CREATE TRIGGER t AFTER INSERT ON pets BEGIN\n DELETE FROM f; END;");
  sh("sqlite3 shop.db .dump >plain; (printf '\\xef\\xbb\\xbf-- note\\n'; cat plain) | sed "
     "'s/$/\\r/' >windows;"
     "iconv -f UTF-8 -t UTF-16 plain >wide");
  must(workspace().add_resource({.type = "sqlite",
                                 .name = "new",
                                 .fields = {{"path", {path("new.db")}}},
                                 .allow_missing = true}));
  EXPECT_THAT(resource("new").write("", "CREATE TABLE a (x); SELEKT"), fails_with(kEngine));
  for (const char* file : {"plain", "windows", "wide"}) {
    EXPECT_FALSE(exists("new.db"));
    must(resource("new").write("", get(file)));
    EXPECT_EQ(sh("sqlite3 new.db .dump"), get("plain")) << file;
    must(workspace().undo("new"));
  }
}

TEST_F(SqliteScript, CanReadAReadOnlyResourceButNotChangeIt) {
  sql("kept.db", "CREATE TABLE k (x)");
  add("sqlite", "kept", "kept.db");
  set_read_only("kept");
  const std::string attach = "ATTACH '" + path("kept.db").native() + "' AS o;";
  must(db().write("", attach + "CREATE TABLE copy AS SELECT * FROM k"));
  for (const char* sql : {"DROP TABLE k", "INSERT INTO k VALUES (1)", "ALTER TABLE k ADD y",
                          "PRAGMA o.user_version = 1"}) {
    EXPECT_THAT(db().write("", attach + sql), fails_with(kReadOnly, "'local/kept'")) << sql;
  }
}

TEST_F(SqliteScript, DeleteDropsOnlyTheNamedTable) {
  change(
      R"(CREATE TABLE b (x); CREATE TABLE "a""; DROP TABLE b; --" (x); CREATE VIEW v AS SELECT 1;)");
  for (const char* name : {"a\"; DROP TABLE b; --", "OWNERS", "v"}) {
    EXPECT_TRUE(must(db().remove(name)).existed);
  }
  EXPECT_THAT(must(db().list_children("")), ElementsAre("b", "pets"));
  EXPECT_EQ(ask("SELECT count(*) FROM pets"), "3\n");
}

using SqliteSandbox = ShopTest;

TEST_F(SqliteSandbox, NothingThatEndsATransactionReachesTheData) {
  const std::string bytes = get("shop.db");
  {
    const auto sandbox = must(db().create_sandbox());
    must(sandbox->write(
        "", "BEGIN; DELETE FROM pets; CREATE TABLE big AS SELECT zeroblob(9000000); COMMIT"));
    for (const std::string& script :
         {std::string("COMMIT"), std::string("END; DELETE FROM owners"), std::string("VACUUM"),
          std::string("PRAGMA journal_mode = OFF"), std::string("DELETE FROM owners; SELEKT"),
          "ATTACH '" + path("x.db").native() + "' AS x",
          "VACUUM INTO '" + path("x.db").native() + "'"}) {
      EXPECT_FALSE(sandbox->write("", script).has_value()) << script;
    }
    EXPECT_THAT(must(sandbox->query("SELECT * FROM pets")).rows, IsEmpty());
    EXPECT_THAT(must(sandbox->query("SELECT * FROM owners")).rows, SizeIs(3));
    EXPECT_TRUE(get("shop.db") == bytes);
  }
  EXPECT_EQ(sh("ls -A"), "home\nshop.db\n");
  EXPECT_EQ(ask("SELECT count(*) FROM pets; DELETE FROM pets;"), "3\n");
}

TEST_F(SqliteSandbox, EndsIfTheEngineRollsItBack) {
  const std::string before = state();
  const auto sandbox = must(db().create_sandbox());
  EXPECT_THAT(sandbox->write("", "INSERT OR ROLLBACK INTO pets VALUES (1, 1, 'twin')"),
              fails_with(kEngine, "has ended"));
  EXPECT_THAT(sandbox->write("", "DELETE FROM pets"), fails_with(kInvalidArgument, "has ended"));
  EXPECT_EQ(state(), before);
}

TEST_F(SqliteSandbox, CheckpointsAreSavepoints) {
  const auto sandbox = must(db().create_sandbox());
  must(sandbox->write("", "DELETE FROM pets WHERE id = 1"));
  const std::string first = must(sandbox->create_checkpoint()).checkpoint_id;
  must(sandbox->write("", "DELETE FROM pets"));
  const std::string second = must(sandbox->create_checkpoint()).checkpoint_id;
  must(sandbox->rollback_to(first));
  EXPECT_THAT(sandbox->rollback_to(second), fails_with(kNotFound));
  must(sandbox->remove("pets"));
  must(sandbox->rollback_to(first));
  EXPECT_THAT(must(sandbox->query("SELECT * FROM pets")).rows, SizeIs(2));
}

TEST_F(SqliteSandbox, ACloneCannotReachItsOriginal) {
  const auto sandbox = must(db().create_sandbox(SandboxStrategy::kClone));
  EXPECT_THAT(
      sandbox->write("", "ATTACH '" + path("shop.db").native() + "' AS o; DELETE FROM o.pets"),
      fails_with(kPermissionDenied));
  EXPECT_THAT(sandbox->write("", "VACUUM INTO '" + path("x.db").native() + "'"),
              fails_with(kPermissionDenied));
  must(sandbox->write("", "VACUUM"));
  EXPECT_FALSE(exists("x.db"));
}

}  // namespace
}  // namespace agents::test
