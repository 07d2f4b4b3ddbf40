#include "agents/database_handler.hpp"
#include "base/text.hpp"
#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresClone : public PostgresShop {
 protected:
  PostgresClone() { database.allow_clones(); }

  void TearDown() override {
    for (const SandboxInfo& each : must(workspace().list_sandboxes())) {
      must(workspace().discard_sandbox(each.name));
    }
    EXPECT_EQ(clones(), "");
  }

  [[nodiscard]] std::string clones() const {
    return std::string(trim(database.admin(
        "SELECT datname FROM pg_database WHERE starts_with(datname, :'it' || '_')", "postgres")));
  }

  // With somebody connected the server cannot copy the files, so the clone is built from the store.
  void create(bool while_in_use) {
    std::optional<OtherConnection> application;
    if (while_in_use) application.emplace(*this, database).run("SELECT 1;");
    sandbox = must(workspace().create_sandbox("shop/db"));
    EXPECT_THAT(sandbox.warnings, Not(Contains(HasSubstr("not exact"))));
    EXPECT_TRUE(must(workspace().diff_sandbox(sandbox.name)).empty());
  }

  // As another program would, by the address alone.
  [[nodiscard]] std::string in_clone(const std::string& script) const {
    put("clone.sql", script);
    return sh("PGPASSWORD=" + shell_word(PostgresDatabase::kPassword) +
              " psql -XqAt -v ON_ERROR_STOP=1 " + shell_word(sandbox.address) + " <clone.sql");
  }

  // Its lines in any order, and with a clone under its original's name.
  [[nodiscard]] std::string dump_of(const std::string& name) const {
    return sh("pg_dump --create " + PostgresDatabase::flags("admin") + " " + name +
              " | sed -E '/restrict |^(--|$)/d; s/_sandbox_[0-9a-f]+//g' | sort");
  }

  SandboxInfo sandbox;
};

class PostgresCloneEitherWay : public PostgresClone, public testing::WithParamInterface<bool> {};

INSTANTIATE_TEST_SUITE_P(Original, PostgresCloneEitherWay, testing::Bool(),
                         [](const auto& in_use) { return in_use.param ? "in_use" : "idle"; });

TEST_P(PostgresCloneEitherWay, HasEveryKindOfObjectAndCommitsExactly) {
  start_from(every_kind_of_object());
  create(GetParam());
  EXPECT_EQ(dump_of(clones()), dump_of(database.name()));
  EXPECT_EQ(in_clone(R"(
    DELETE FROM people WHERE id = 2; ALTER TABLE teams ADD motto text DEFAULT 'go';
    CREATE TABLE sales.notes (id serial, body text); INSERT INTO sales.notes (body) VALUES ('a');
    ALTER TYPE mood ADD VALUE 'odd'; GRANT SELECT ON audit TO pg_monitor;
    COMMENT ON DATABASE :DBNAME IS 'Renewed'; ALTER DATABASE :DBNAME SET work_mem = '9MB')"),
            "");
  EXPECT_EQ(database.dump(), original);
  const std::string changed = dump_of(clones());
  must(workspace().commit_sandbox(sandbox.name));
  EXPECT_EQ(dump_of(database.name()), changed);
  must(workspace().undo("shop"));
  EXPECT_EQ(database.dump(), original);
}

TEST_P(PostgresCloneEitherWay, HoldsExcludedRowsAndNeverCommitsThem) {
  enrol({"log"});
  database.sql(
      "CREATE TABLE log (id serial PRIMARY KEY); CREATE TABLE t (entry int REFERENCES log);"
      "INSERT INTO log SELECT FROM generate_series(1, 2); INSERT INTO t VALUES (1)");
  create(GetParam());
  EXPECT_EQ(in_clone("DELETE FROM log WHERE id = 2; INSERT INTO t VALUES (1); TABLE log"), "1\n");
  database.sql("INSERT INTO log DEFAULT VALUES");
  must(workspace().commit_sandbox(sandbox.name, {.keep = true}));
  EXPECT_EQ(database.sql("INSERT INTO log DEFAULT VALUES; TABLE log; SELECT count(*) FROM t"),
            "1\n2\n3\n4\n2\n");
  EXPECT_EQ(in_clone("DROP TABLE log CASCADE"), "");
  EXPECT_THAT(workspace().commit_sandbox(sandbox.name), fails_with(kConflict, "excluded table"));
}

TEST_P(PostgresCloneEitherWay, AStaleViewIsNoChangeUntilItIsRefreshed) {
  database.sql(
      "CREATE TABLE t (x int); CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t;"
      "INSERT INTO t VALUES (1)");
  create(GetParam());
  EXPECT_EQ(in_clone("INSERT INTO t VALUES (2)"), "");
  must(workspace().commit_sandbox(sandbox.name, {.keep = true}));
  EXPECT_EQ(database.sql("TABLE n"), "0\n");
  EXPECT_EQ(in_clone("REFRESH MATERIALIZED VIEW n"), "");
  must(workspace().commit_sandbox(sandbox.name));
  EXPECT_EQ(database.sql("TABLE n"), "2\n");
}

TEST_F(PostgresClone, TheLoginNeedNotOwnTheDatabase) {
  database.admin(
      "ALTER DATABASE :it OWNER TO admin; REVOKE ALL ON DATABASE :it FROM PUBLIC;"
      "GRANT ALL ON DATABASE :it TO :it; GRANT ALL ON SCHEMA public TO :it");
  start_from("CREATE TABLE t (x int)");
  create(false);
  EXPECT_EQ(in_clone("INSERT INTO t VALUES (1);"
                     "SELECT has_database_privilege('public', current_database(), 'CONNECT')"),
            "f\n");
  must(workspace().commit_sandbox(sandbox.name));
  EXPECT_EQ(database.sql("DELETE FROM t RETURNING x"), "1\n");
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresClone, AConnectionStringDoesNotLeadBackToTheOriginal) {
  start_from("CREATE TABLE t (x int)");
  must(workspace().add_resource({.type = "postgres",
                                 .name = "shop/db",
                                 .fields = {{"connection_string", {database.location()}}},
                                 .update = true}));
  create(false);
  must(resource(sandbox.name).write("", "INSERT INTO t VALUES (1)"));
  EXPECT_EQ(in_clone("TABLE t"), "1\n");
  EXPECT_THAT(sandbox.address, Not(HasSubstr(PostgresDatabase::kEncodedPassword)));
  for (const char* script :
       {"ALTER DATABASE {} CONNECTION LIMIT 5", "GRANT ALL ON DATABASE {} TO {}",
        "DO $$ BEGIN COMMENT ON DATABASE {} IS 'x'; END $$"}) {
    EXPECT_THAT(resource(sandbox.name).write("", replace_all(script, "{}", database.name())),
                fails_with(kPermissionDenied, "another database"));
  }
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresClone, StartsNoSubscription) {
  log_in_as_superuser();
  database.admin(
      "CREATE SUBSCRIPTION :it CONNECTION '' PUBLICATION p WITH (connect = false, slot_name = "
      "NONE)");
  create(false);
  EXPECT_EQ(database.admin("SELECT count(*) FROM pg_subscription WHERE subname = :'it'"), "1\n");
  database.admin("DROP SUBSCRIPTION :it");
}

TEST_F(PostgresClone, NamesThePrivilegeThatItLacks) {
  database.admin("ALTER ROLE :it NOCREATEDB");
  EXPECT_THAT(workspace().create_sandbox("shop/db"),
              fails_with(kPermissionDenied, "ALTER ROLE \"" + database.name() + "\" CREATEDB"));
}

TEST_F(PostgresClone, DiscardEndsConnectionsAndAcceptsADatabaseThatIsGone) {
  create(false);
  OtherConnection application(*this, database);
  EXPECT_EQ(application.run("\\connect " + clones() + "\nBEGIN; SELECT 1;"), "1\n");
  must(workspace().discard_sandbox(sandbox.name));
  EXPECT_EQ(clones(), "");
  create(false);
  database.admin("DROP DATABASE " + clones(), "postgres");
}

TEST_P(PostgresCloneEitherWay, HasTheLargeObjectsAndCommitsThem) {
  database.sql("SELECT lo_from_bytea(7, 'draft'), lo_create(8)");
  create(GetParam());
  EXPECT_EQ(in_clone("SELECT lo_put(7, 0, 'D'), lo_unlink(8), lo_from_bytea(9, 'new')"), "|1|9\n");
  EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name)).discarded);
  EXPECT_EQ(database.sql(
                "SELECT encode(lo_get(oid), 'escape') FROM pg_largeobject_metadata ORDER BY oid"),
            "Draft\nnew\n");
}

TEST_P(PostgresCloneEitherWay, AnInvalidIndexIsNoConflict) {
  database.sql(
      "CREATE TABLE t AS SELECT 1 AS x FROM generate_series(1, 2);\n\\set ON_ERROR_STOP 0\n"
      "CREATE UNIQUE INDEX CONCURRENTLY ON t (x)");
  create(GetParam());
  EXPECT_EQ(in_clone("INSERT INTO t VALUES (2)"), "");
  must(workspace().commit_sandbox(sandbox.name));
  EXPECT_EQ(database.sql("SELECT sum(x) FROM t"), "4\n");
}

TEST_F(PostgresClone, OnlyACloneCanBeRemoved) {
  for (const std::string& mark : {std::string(), database.name(), std::string("shop")}) {
    HandlerConfig config{.settings = settings_of(database)};
    config.settings["clone_of"] = mark;
    EXPECT_THAT(must(DatabaseResourceHandler::create("postgres", config))->remove_clone({}),
                fails_with(kInvalidArgument, "not a sandbox"));
  }
  EXPECT_TRUE(database.exists());
}

}  // namespace
}  // namespace agents::test
