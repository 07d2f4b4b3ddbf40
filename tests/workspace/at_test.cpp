// Reading a resource as it was: ResourceHandle::at, and --at.

#include "base/text.hpp"
#include "support/database.hpp"

namespace agents::test {
namespace {

constexpr const char* kTwoOrders =
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, item VARCHAR(20));"
    "INSERT INTO orders VALUES (1, 'tea'), (2, 'mug');"
    "CREATE TABLE notes (body VARCHAR(20)); INSERT INTO notes VALUES ('kept');"
    "CREATE VIEW items AS SELECT item FROM orders;";

class AtDatabase : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    database->sql(kTwoOrders);
    database->allow_clones();
    must(workspace().add_resource(
        {.type = GetParam(), .name = "shop/db", .fields = database->fields()}));
    first = checkpoint("shop");
  }

  [[nodiscard]] Finished query(const std::string& sql, const std::string& when) const {
    return run("agents resource query shop/db --format csv \"" + sql + "\" --at " + when);
  }
  [[nodiscard]] std::string places() const { return sh("ls \"$AGENTS_HOME/sandboxes\""); }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "shop");
  std::string first;
};

INSTANTIATE_TEST_SUITE_P(Engines, AtDatabase, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

TEST_P(AtDatabase, AnswersFromTablesThatWereChangedOrDroppedSince) {
  database->sql("UPDATE orders SET item = 'pot' WHERE id = 1; DROP TABLE notes;");
  const std::string second = checkpoint("shop");
  database->sql("DROP VIEW items; DROP TABLE orders;");
  const std::string present = database->dump();

  const Finished answer = query("SELECT id, item, body FROM orders, notes ORDER BY id", first);
  EXPECT_EQ(answer.out, "id,item,body\n1,tea,kept\n2,mug,kept\n");
  EXPECT_THAT(answer.err, HasSubstr("shop/db at checkpoint " + first));
  EXPECT_EQ(query("SELECT item FROM items ORDER BY 1", second).out, "item\nmug\npot\n");
  EXPECT_EQ(query("SELECT item FROM items ORDER BY 1", first).out, "item\nmug\ntea\n");
  EXPECT_EQ(query("SELECT * FROM notes", second).status, 1);
  EXPECT_EQ(sh("agents resource ls shop/db --at " + second), "items\norders\n");
  EXPECT_THAT(sh("agents resource describe shop/db notes --at " + first), HasSubstr("body"));
  EXPECT_THAT(sh("agents resource read shop/db --at " + first), HasSubstr("notes"));
  EXPECT_EQ(database->dump(), present);
}

TEST_P(AtDatabase, SqlChangesNothing) {
  const std::string present = database->dump();
  const Finished refused = query("DELETE FROM orders", first);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("to change the present"));
  EXPECT_EQ(query("SELECT count(*) AS n FROM orders", first).out, "n\n2\n");
  EXPECT_EQ(database->dump(), present);
}

TEST_P(AtDatabase, WhatItKeepsOutlivesADryRunButNotGcOrTheResource) {
  EXPECT_EQ(query("SELECT body FROM notes", first).out, "body\nkept\n");
  const std::string kept = places();
  EXPECT_EQ(kept.empty(), GetParam() == "sqlite");
  sh("agents sandbox discard $(agents sandbox create shop/db)");
  EXPECT_EQ(places(), kept);
  EXPECT_THAT(must(workspace().list_resources()), SizeIs(1));
  sh("agents gc");
  EXPECT_EQ(places(), "");
  EXPECT_EQ(query("SELECT body FROM notes", first).out, "body\nkept\n");
  sh("agents resource remove shop/db");
  EXPECT_EQ(places(), "");
}

TEST_P(AtDatabase, ARestrictedViewHidesNowWhatItShowedThen) {
  database->sql("DROP VIEW items; DROP TABLE orders;");
  must(workspace().add_resource({.type = GetParam(),
                                 .name = "shop/db",
                                 .update = true,
                                 .hidden = std::vector<std::string>{"orders.item"}}));
  const ResourceHandle then =
      must(must(must(workspace().restricted_to({"shop"})).resource("shop/db")).at(first));
  EXPECT_THAT(must(then.query("SELECT id FROM orders")).rows, SizeIs(2));
  for (const char* statement : {"SELECT item FROM orders", "SELECT item FROM items",
                                "SELECT id FROM orders WHERE item = 'tea'"}) {
    EXPECT_THAT(then.query(statement), fails_with(kPermissionDenied, "hidden")) << statement;
  }
  EXPECT_EQ(query("SELECT item FROM items ORDER BY 1", first).out, "item\nmug\ntea\n");
}

class AtFile : public AtDatabase {};

INSTANTIATE_TEST_SUITE_P(Engines, AtFile, testing::Values("sqlite", "duckdb"),
                         [](const auto& each) { return each.param; });

TEST_P(AtFile, NeedsNeitherTheFileNorTheVariableThatNamedIt) {
  put(".env", "SHOP=" + database->location() + "\n");
  must(workspace().add_resource({.type = GetParam(),
                                 .name = "env/db",
                                 .fields = {{"path", {"SHOP", FieldValue::Source::kEnvironment}}},
                                 .env_file = path(".env")}));
  const std::string id = checkpoint("env");
  database->destroy();
  sh("rm .env");
  EXPECT_EQ(sh("agents resource query env/db --format csv 'SELECT * FROM notes' --at " + id),
            "body\nkept\n");
  EXPECT_FALSE(database->exists());
  EXPECT_THAT(query("SELECT 1", checkpoint("shop", true)).err, HasSubstr("did not exist then"));
}

TEST_P(AtFile, SqlReachesNoOtherFile) {
  sql("other.db", "CREATE TABLE t AS SELECT 'outside' AS x");
  put("other.csv", "x\noutside\n");
  for (const char* statement :
       {"ATTACH 'other.db' AS other", "SELECT * FROM read_csv('other.csv')", "VACUUM INTO 'out'"}) {
    EXPECT_EQ(query(statement, first).status, 1) << statement;
  }
  EXPECT_FALSE(exists("out"));
}

TEST_P(AtDatabase, WorksWithAReadOnlyStateFolder) {
  database->sql("DELETE FROM notes");
  const Finished answer = run(R"sh(unshare --map-root-user --mount sh -ec '
    mount --bind "$AGENTS_HOME" "$AGENTS_HOME"; mount -o remount,bind,ro "$AGENTS_HOME"
    agents resource query shop/db "SELECT body FROM notes" --format csv --at $0' )sh" +
                              first);
  EXPECT_EQ(answer.out, "body\nkept\n") << answer.err;
}

TEST_P(AtFile, IsExportedFromAReadOnlyStateFolder) {
  const std::string dump = database->dump();
  sh(R"sh(unshare --map-root-user --mount sh -ec '
    mount --bind "$AGENTS_HOME" "$AGENTS_HOME"; mount -o remount,bind,ro "$AGENTS_HOME"
    agents export $0 --resource shop/db --to copy' )sh" +
     first);
  database->destroy();
  sh("mv copy " + shell_word(database->location()));
  EXPECT_EQ(database->dump(), dump);
}

TEST_P(AtFile, AFolderGivesTheDatabaseThatWasInIt) {
  const std::string dump = database->dump();
  sh("mkdir app; cp '" + database->location() + "' app/data");
  add("directory", "app", "app");
  const std::string id = checkpoint("app");
  sh("rm -r app");
  database->destroy();
  sh("agents resource read app data --at " + id + " > '" + database->location() + "'");
  EXPECT_EQ(database->dump(), dump);
}

TEST_P(AtFile, ALostChunkIsCalledDamage) {
  database->sql(
      "CREATE TABLE big AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
      " WHERE i < 20000) SELECT i, random() AS r FROM n");
  const std::string id = checkpoint("shop");
  const std::vector<fs::path> all = packs();
  flip_byte(*std::ranges::max_element(all, {}, [](auto& pack) { return fs::file_size(pack); }),
            0.5);
  const Finished answer = query("SELECT max(r) FROM big", id);
  EXPECT_EQ(answer.status, 1);
  EXPECT_THAT(answer.err, HasSubstr("agents verify"));
}

class AtFolder : public WorldTest {
 protected:
  void SetUp() override {
    sh("mkdir -p src/lib src/build; cd src; echo one > lib/a.txt; echo object > build/a.o;"
       "ln -s lib near; ln -s $PWD/lib/a.txt far; ln -s ../outside out; ln -s loop loop;"
       "echo outside > ../outside; sqlite3 app.db 'CREATE TABLE t (x)'");
    add("directory", "shop/src", "src", {"build"});
    add("sqlite", "shop/db", "src/app.db");
    first = checkpoint("shop");
  }

  [[nodiscard]] ResourceHandle past() const { return must(resource("shop/src").at(first)); }

  std::string first;
};

TEST_F(AtFolder, FollowsLinksAsTheyLedThen) {
  sh("rm -r src");
  for (const std::string name : {"lib/a.txt", "near/a.txt", "far", "./near/../lib//a.txt"}) {
    EXPECT_EQ(must(past().read(name)).data, "one\n") << name;
  }
  EXPECT_THAT(must(past().list_children("near")), ElementsAre("a.txt"));
  EXPECT_THAT(must(past().search("^one")).matches, SizeIs(1));
  EXPECT_THAT(past().read("out"), fails_with(kPermissionDenied, "leads out"));
  EXPECT_THAT(past().read("../outside"), fails_with(kPermissionDenied, "leads out"));
  EXPECT_FALSE(past().read("loop"));
}

TEST_F(AtFolder, SaysWhyAPathCannotBeRead) {
  put("src/new.txt", "new");
  EXPECT_THAT(past().read("new.txt"), fails_with(kNotFound, "did not exist then"));
  EXPECT_THAT(past().read("lib/a.txy"), fails_with(kNotFound, "a.txt"));
  EXPECT_THAT(past().read("build/a.o"), fails_with(kNotFound, "it is excluded"));
  EXPECT_THAT(past().read("app.db"), fails_with(kNotFound, "checkpoints of its own"));
  EXPECT_THAT(past().read("lib"), fails_with(kInvalidArgument, "was a folder"));
  EXPECT_THAT(past().query("SELECT 1"), fails_with(ErrorCode::kUnsupported));
}

TEST_F(AtFolder, ThePastCannotBeChanged) {
  const std::string before = listing("src");
  const auto refused = fails_with(kReadOnly, "create a sandbox");
  EXPECT_THAT(past().write("lib/a.txt", "two"), refused);
  EXPECT_THAT(past().edit("lib/a.txt", "one", "two"), refused);
  EXPECT_THAT(past().remove("lib"), refused);
  EXPECT_THAT(past().create_checkpoint(), refused);
  EXPECT_THAT(past().rollback_to(first), refused);
  EXPECT_THAT(past().create_sandbox(), refused);
  EXPECT_EQ(listing("src"), before);
}

TEST_F(AtFolder, TheCheckpointIsNamedBesideTheResult) {
  const std::string step = must(resource("shop/src").write("lib/a.txt", "two")).step_id;
  const Finished read = run("agents resource read shop/src:lib/a.txt --at " + step);
  EXPECT_EQ(read.out, "one\n");
  EXPECT_THAT(read.err, HasSubstr("shop/src at checkpoint "));
  for (const std::string command :
       {"read shop/src far", "ls shop/src", "describe shop/db", "query shop/db 'SELECT 1'"}) {
    const Finished json = run("agents resource " + command + " --json --at " + first.substr(0, 6));
    EXPECT_THAT(json.out, HasSubstr(R"("at":{"checkpoint_id":")" + first)) << command;
    EXPECT_EQ(json.err, "");
  }
  EXPECT_EQ(run("agents resource ls shop/src --at ''").status, 2);
}

TEST_F(AtFolder, AHandleStaysAtItsMoment) {
  const ResourceHandle then = must(resource("shop/src").at("0s"));
  must(resource("shop/src").write("lib/a.txt", "two"));
  checkpoint("shop");
  EXPECT_EQ(must(then.read("lib/a.txt")).data, "one\n");
}

TEST_F(AtFolder, ARestrictedViewGetsNoHiddenFileByAnyName) {
  sh("cd src; mkdir keys; echo key > keys/k; ln keys/k twin; ln -s keys door; echo key > behind; "
     "ln -s behind a.pem");
  const std::string id = checkpoint("shop");
  sh("rm -r src/{keys,twin,door,behind,a.pem}");
  must(workspace().add_resource({.type = "directory",
                                 .name = "shop/src",
                                 .update = true,
                                 .hidden = std::vector<std::string>{"keys/", "*.pem"}}));
  const Workspace restricted = must(workspace().restricted_to({"shop/src"}));
  const ResourceHandle then = must(must(restricted.resource("shop/src")).at(id));
  for (const std::string name : {"keys/k", "twin", "door/k", "a.pem", "behind", "lib/../keys/k"}) {
    EXPECT_THAT(then.read(name), fails_with(kPermissionDenied, "is hidden")) << name;
  }
  EXPECT_THAT(must(then.search("key")).matches, IsEmpty());
  EXPECT_EQ(must(then.read("far")).data, "one\n");
}

TEST_F(AtFolder, ARestrictedViewGetsNoSecretByAnyName) {
  sh("cd src; echo DB=app.db > vault; ln -s vault .env; ln vault twin");
  must(workspace().add_resource(
      {.type = "sqlite", .name = "shop/db", .update = true, .env_file = path("src/.env")}));
  const std::string id = checkpoint("shop");
  sh("cd src; rm .env vault twin; echo DB=app.db > .env");
  const Workspace restricted = must(workspace().restricted_to({"shop/src"}));
  const ResourceHandle then = must(must(restricted.resource("shop/src")).at(id));
  for (const std::string name : {".env", "vault", "twin"}) {
    EXPECT_THAT(then.read(name), fails_with(kPermissionDenied, "a secret")) << name;
  }
  EXPECT_THAT(must(then.search("DB=")).matches, IsEmpty());
  EXPECT_EQ(must(must(resource("shop/src").at(id)).read(".env")).data, "DB=app.db\n");
}

}  // namespace
}  // namespace agents::test
