// What can be done with a pulled checkpoint, and `rollback --into`.

#include "workspace/pulled.hpp"

#include <csignal>

#include "base/text.hpp"
#include "engines/mysql/database.hpp"
#include "engines/postgres/database.hpp"
#include "faults/supervisor.hpp"
#include "s3/bucket.hpp"
#include "support/past.hpp"

namespace agents::test {
namespace {

void register_as(const World& world, const std::string& type, const std::string& name,
                 const Subject& subject) {
  must(world.workspace().add_resource({.type = type, .name = name, .fields = subject.fields()}));
}

class PulledFolder : public PulledTest {
 public:
  PulledFolder() {
    ci.sh(
        "mkdir -p app/lib && echo one >app/lib/a.txt && ln app/lib/a.txt app/twin && ln -s lib "
        "app/link");
    ci.put("app/large", random_bytes(300'000));
    ci.sql("app/app.db", "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);");
    ci.add("directory", "ci/app", "app");
    first = pull(ci.checkpoint("ci"));
    wanted = ci.listing("app");
    ci.sh("echo two >app/b.txt");
    ci.sql("app/app.db",
           "CREATE VIRTUAL TABLE f USING fts5(x); INSERT INTO f VALUES ('a\n.b'); DELETE FROM t;");
    second = pull(ci.checkpoint("ci", true));
  }

  void add_own_folder(const std::string& name = "dev/app") const {
    sh("mkdir app && echo mine >app/mine.txt");
    add("directory", name, "app");
  }

  std::string first;
  std::string second;
  std::string wanted;
};

TEST_F(PulledFolder, IsListedComparedReadAndExportedWithoutAResource) {
  EXPECT_THAT(sh("agents log ci"), AllOf(HasSubstr("ORIGIN"), HasSubstr("team"), HasSubstr(first)));
  EXPECT_THAT(sh("agents log ci/app --json"), HasSubstr(R"("origin":"team")"));
  EXPECT_THAT(workspace().log("other"), fails_with(kNotFound));
  const std::string diff = "agents diff " + first + " " + second;
  EXPECT_THAT(sh(diff), AllOf(HasSubstr("b.txt"), HasSubstr("app.db")));
  EXPECT_THAT(sh(diff + " --html page.html && cat page.html"), HasSubstr("b.txt"));
  EXPECT_EQ(sh("agents resource read ci/app link/a.txt --at " + first), "one\n");
  EXPECT_THAT(sh("agents resource ls app --at " + second), HasSubstr("b.txt"));
  sh("agents export " + first + " --resource ci/app --to copy");
  EXPECT_EQ(listing("copy"), wanted);
  sh(diff + " --sql | sqlite3 copy/app.db");
  EXPECT_EQ(sql("copy/app.db", "SELECT * FROM f; SELECT count(*) FROM t;"), "a\n.b\n0\n");
  EXPECT_THAT(must(workspace().list_resources()), IsEmpty());
}

TEST_F(PulledFolder, GoesOnlyIntoAResourceThatIsNamed) {
  add_own_folder("ci/app");
  const std::string mine = listing("app");
  const auto refusal =
      fails_with(kInvalidArgument, "agents rollback " + first + " --into ci/app=ci/app");
  EXPECT_THAT(workspace().rollback(first), refusal);
  EXPECT_THAT(workspace().rollback(first, {.to_new_location = true}), refusal);
  EXPECT_THAT(workspace().revert({first + ".." + second}), refusal);
  EXPECT_THAT(workspace().diff(first), fails_with(kInvalidArgument, "--into"));
  EXPECT_THAT(sh("agents diff " + first + " --into ci/app"), HasSubstr("mine.txt"));
  EXPECT_THAT(sh("agents rollback " + first + " --into ci/app --dry-run"), HasSubstr("mine.txt"));
  add("file", "dev/one", "app/mine.txt");
  EXPECT_THAT(restore(first, "dev/one"), fails_with(kNotFound, "holds no file"));
  EXPECT_EQ(listing("app"), mine);

  sh("agents rollback " + first + " --into ci/app=ci/app");
  EXPECT_EQ(listing("app"), wanted);
  sh("agents undo ci/app");
  EXPECT_EQ(listing("app"), mine);
}

TEST_F(PulledFolder, APartOfItCanBeTakenOrASandboxMade) {
  add_own_folder();
  sh("agents rollback " + second + " --into dev/app --path b.txt --dry-run");
  sh("agents rollback " + second + " --into dev/app --path b.txt");
  EXPECT_EQ(sh("ls app"), "b.txt\nmine.txt\n");
  sh("agents sandbox create dev/app --as try --at " + first);
  EXPECT_EQ(listing(must(workspace().list_sandboxes()).at(0).address), wanted);
}

TEST_F(PulledFolder, IsNoPartOfTheHistoryOfANamesake) {
  add_own_folder("ci/app");
  EXPECT_THAT(resource("ci/app").at("0s"), fails_with(kNotFound, "has no checkpoint"));
  const std::string own = checkpoint("ci", true);
  const std::string later = pull(ci.checkpoint("ci"));
  EXPECT_EQ(must(workspace().log("ci")).at(0).id, later);
  EXPECT_EQ(must(resource("ci/app").at("0s")).moment().value_or(Moment()).checkpoint_id, own);
  EXPECT_EQ(checkpoint("ci", true), own);
  EXPECT_THAT(workspace().undo("ci"), fails_with(kNotFound));
  EXPECT_THAT(must(workspace().gc({.keep_last = 1})).removed_checkpoints, ElementsAre(second));
  EXPECT_THAT(must(workspace().thin({.name = "ci", .max_size = 1})).removed_checkpoints, IsEmpty());

  const Workspace model = must(workspace().restricted_to({"ci"}));
  EXPECT_THAT(must(model.log()), SizeIs(1));
  EXPECT_THAT(model.resource_at("ci/app", first), fails_with(kNotFound));
  EXPECT_THAT(model.diff(first, later), fails_with(kNotFound));
  EXPECT_THAT(model.rollback(own, {.into = {{"", "ci/app"}}}), fails_with(kPermissionDenied));
}

TEST_F(PulledFolder, AKilledRestoreIsFinishedByItsCommandOrUndone) {
  add_own_folder();
  const std::string mine = listing("app");
  const auto kill_midway = [&] {
    const auto stop = [&](const Step& step) {
      if (exists("app/large")) ::kill(step.process, SIGKILL);
      return 0;
    };
    ASSERT_NE(supervise(*this, "agents rollback " + first + " --into dev/app", stop).status, 0);
  };
  kill_midway();
  const UnfinishedRollback left = must(workspace().unfinished_rollbacks()).at(0);
  EXPECT_EQ(left.finish_command, "agents rollback " + first + " --into ci/app=dev/app");
  EXPECT_EQ(sh("agents gc --keep-last 1 >/dev/null && " + left.finish_command),
            left.replaced_checkpoint_id + "\n");
  EXPECT_EQ(listing("app"), wanted);
  sh("agents undo dev");
  EXPECT_EQ(listing("app"), mine);
  kill_midway();
  sh("agents undo dev");
  EXPECT_EQ(listing("app"), mine);
  EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
}

TEST_F(PulledTest, ALocalCheckpointGoesIntoOtherResourcesToo) {
  sh("mkdir a b c d && echo a >a/f && echo b >b/f");
  for (const std::string name : {"a", "b"}) add("directory", "old/" + name, name);
  for (const std::string name : {"c", "d"}) add("directory", "new/" + name, name);
  const std::string id = checkpoint("old");
  sh("echo later >a/f");
  EXPECT_THAT(restore(id, "new/c"), fails_with(kAmbiguous, "MEMBER=new/c"));
  EXPECT_THAT(workspace().rollback(id, {.into = {{"a", "new/c"}, {"b", "new/c"}}}),
              fails_with(kUsage, "twice"));
  sh("agents rollback " + id + " --into old/a=new/c --into b=new/d");
  EXPECT_EQ(sh("cat a/f c/f d/f"), "later\na\nb\n");
}

class PulledDatabase : public PulledTest, public testing::WithParamInterface<std::string> {};

TEST_P(PulledDatabase, IsReadComparedAndRestored) {
  const auto theirs = make_database(GetParam(), ci, "theirs");
  theirs->sql(
      "CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(20)); INSERT INTO users VALUES (1, "
      "'ann'), (2, 'b\\o;b');");
  register_as(ci, GetParam(), "ci/db", *theirs);
  const std::string before = pull(ci.checkpoint("ci"));
  theirs->sql("DELETE FROM users WHERE id = 1; CREATE VIEW names AS SELECT name FROM users;");
  const std::string after = pull(ci.checkpoint("ci"));

  EXPECT_THAT(sh("agents diff " + before + " " + after + " --table users"), HasSubstr("ann"));
  EXPECT_EQ(sh("agents resource ls ci/db --at " + after), "names\nusers\n");
  EXPECT_THAT(sh("agents resource describe ci/db users --at " + after), HasSubstr("name"));
  EXPECT_THAT(sh("agents resource read ci/db --at " + after), HasSubstr("CREATE TABLE"));
  sh("agents export " + after + " --resource ci/db --to exported");
  const auto answer =
      must(workspace().resource_at("ci/db", before)).query("SELECT name FROM users WHERE id = 1");
  if (GetParam() == "postgres" || GetParam() == "mysql") {
    EXPECT_THAT(answer, fails_with(kUnsupported, "query RESOURCE SQL --at " + before + ":ci/db"));
  } else {
    EXPECT_EQ(to_text(must(answer).rows.at(0).at(0)), "ann");
  }
  EXPECT_THAT(must(catalog_of(*this).resources()), IsEmpty());

  const auto ours = make_database(GetParam(), *this, "ours");
  ours->sql("CREATE TABLE mine (id INTEGER);");
  ours->allow_clones();
  register_as(*this, GetParam(), "shop/db", *ours);
  const std::string mine = ours->dump();
  EXPECT_EQ(must(answer_at(*this, before, "SELECT count(*) FROM users")), "2\n");
  EXPECT_THAT(sh("agents rollback " + before + " --into shop/db --dry-run"), HasSubstr("mine"));
  EXPECT_EQ(ours->dump(), mine);
  must(restore(before, "shop/db"));
  EXPECT_TRUE(must(workspace().diff(before, {}, {.into = {{"", "shop/db"}}})).empty());
  sh("agents diff " + before + " " + after + " --table users --sql | " + ours->client());
  EXPECT_EQ(ours->sql("SELECT * FROM users;"), theirs->sql("SELECT * FROM users;"));
  sh("agents sandbox create shop/db --at " + before + ":ci/db --as try");
  EXPECT_THAT(sh("agents resource query sandbox/try 'SELECT * FROM users'"), HasSubstr("ann"));
  sh("agents sandbox discard try && agents gc");
}

INSTANTIATE_TEST_SUITE_P(Engines, PulledDatabase, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

TEST_F(PulledTest, PostgresGetsItUnderAnotherNameAndOwner) {
  const PostgresDatabase theirs(ci, "theirs");
  const std::string reader = theirs.name() + "_reader";
  theirs.admin("CREATE ROLE " + reader);
  theirs.sql(replace_all(R"(
    CREATE SCHEMA app; CREATE TYPE app.mood AS ENUM ('sad', 'ok');
    CREATE TABLE app.users (id serial PRIMARY KEY, mood app.mood, name text CHECK (name !~ '\d'));
    CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY, "user" int REFERENCES app.users);
    CREATE FUNCTION two() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT 2; END;
    REVOKE EXECUTE ON FUNCTION two FROM PUBLIC; REVOKE DELETE ON orders FROM :it;
    GRANT SELECT ON app.users TO READER; GRANT USAGE ON SCHEMA public TO READER;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO READER;
    CREATE POLICY own ON orders TO :it USING (true); COMMENT ON TABLE orders IS 'a; b';
    ALTER DATABASE :it SET search_path = app, public; ALTER ROLE :it IN DATABASE :it SET work_mem = '5MB';
    INSERT INTO app.users (mood, name) VALUES ('ok', 'ann'); INSERT INTO orders ("user") VALUES (1);
    CREATE MATERIALIZED VIEW filled AS SELECT * FROM orders; CREATE MATERIALIZED VIEW blank AS SELECT 1 AS x WITH NO DATA;
    SELECT lo_from_bytea(7000, 'bytes'); GRANT SELECT ON LARGE OBJECT 7000 TO READER;)",
                         "READER", reader));
  register_as(ci, "postgres", "ci/db", theirs);
  const std::string id = pull(ci.checkpoint("ci"));

  const PostgresDatabase ours(*this, "ours");
  register_as(*this, "postgres", "shop/db", ours);
  const std::string empty = ours.dump();
  const std::string wanted = replace_all(replace_all(theirs.dump(), theirs.name(), ours.name()),
                                         ours.name() + "_reader", reader);
  EXPECT_THAT(must(restore(id, "shop/db")).warnings,
              ElementsAre(HasSubstr("takes the place of the role")));
  EXPECT_EQ(ours.dump(), wanted);
  EXPECT_THAT(must(restore(id, "shop/db")).restored, IsEmpty());
  sh("agents undo shop && agents undo shop");
  EXPECT_EQ(ours.dump(), empty);

  ours.allow_clones();
  ours.destroy();
  must(restore(id, "shop/db"));
  EXPECT_EQ(ours.dump(), wanted);
}

TEST_F(PulledTest, PostgresNamesTheRolesThatItLacks) {
  const PostgresDatabase theirs(ci, "theirs");
  const std::string reader = theirs.name() + "_reader";
  theirs.admin("CREATE ROLE " + reader);
  theirs.sql("CREATE TABLE t (id int); GRANT SELECT ON t TO " + reader);
  register_as(ci, "postgres", "ci/db", theirs);
  const std::string id = pull(ci.checkpoint("ci"));
  theirs.destroy();
  theirs.admin("DROP ROLE :it, " + reader, "postgres");

  const PostgresDatabase ours(*this, "ours");
  register_as(*this, "postgres", "shop/db", ours);
  EXPECT_THAT(restore(id, "shop/db"), fails_with(kNotFound, "CREATE ROLE \"" + reader + "\";"));
  EXPECT_THAT(must(workspace().log("shop")), IsEmpty());
  sh("agents rollback " + id + " --into shop/db --skip-unrestorable");
  EXPECT_EQ(ours.sql("SELECT count(*) FROM t"), "0\n");
}

TEST_F(PulledTest, MysqlGetsItUnderAnotherNameAndLogin) {
  const MysqlDatabase theirs(ci, "theirs");
  theirs.allow_triggers();
  theirs.sql(replace_all(R"(
    CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) DEFAULT 'a\\b');
    CREATE TABLE orders (id INT PRIMARY KEY, user INT, FOREIGN KEY (user) REFERENCES users (id));
    INSERT INTO users (name) VALUES ('ann'); INSERT INTO orders VALUES (1, 1);
    CREATE VIEW names AS SELECT name FROM users;
    CREATE TRIGGER shout BEFORE INSERT ON users FOR EACH ROW SET NEW.name = UPPER(NEW.name);
    SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
    CREATE PROCEDURE wipe() DELETE FROM THEIRS.orders WHERE 'a\' <> 'b';)",
                         "THEIRS", theirs.name()));
  register_as(ci, "mysql", "ci/db", theirs);
  const std::string id = pull(ci.checkpoint("ci"));
  sh("agents export " + id + " --resource ci/db --to exported.sql");

  const MysqlDatabase ours(*this, "ours");
  ours.allow_triggers();
  register_as(*this, "mysql", "shop/db", ours);
  const std::string empty = ours.dump();
  EXPECT_THAT(must(restore(id, "shop/db")).warnings,
              ElementsAre(HasSubstr("takes the place of the definer")));
  EXPECT_EQ(ours.dump(), replace_all(theirs.dump(), theirs.name(), ours.name()));
  EXPECT_THAT(must(restore(id, "shop/db")).restored, IsEmpty());
  sh("agents undo shop && agents undo shop");
  EXPECT_EQ(ours.dump(), empty);
}

TEST_F(PulledTest, S3GetsItUnderAnotherBucket) {
  const Bucket theirs(ci, "p/");
  theirs.put("p/a.txt", "one", {"x-amz-meta-colour: red"});
  theirs.put("p/large", random_bytes(300'000));
  register_as(ci, "cloud.s3", "ci/files", theirs);
  const std::string id = pull(ci.checkpoint("ci"));
  EXPECT_EQ(sh("agents resource read ci/files a.txt --at " + id), "one");
  EXPECT_EQ(sh("agents export " + id + " --resource files --to copy && cat copy/a.txt"), "one");

  const Bucket ours(*this, "p/");
  ours.put("p/mine", "x");
  register_as(*this, "cloud.s3", "shop/files", ours);
  EXPECT_THAT(must(restore(id, "shop/files")).warnings, IsEmpty());
  EXPECT_EQ(ours.dump(), replace_all(theirs.dump(), theirs.name(), ours.name()));
}

}  // namespace
}  // namespace agents::test
