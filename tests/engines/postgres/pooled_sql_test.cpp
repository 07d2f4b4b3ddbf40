#include <fmt/core.h>

#include "base/text.hpp"
#include "engines/postgres/pooler.hpp"
#include "engines/postgres/shop.hpp"
#include "engines/postgres/sql/dbx_connection.hpp"
#include "sql/client_session.hpp"

namespace agents::test {
namespace {

// Of every kind that outlives a transaction.
constexpr const char* kSessionState = R"sql(
  SET work_mem = '9MB'; SELECT set_config('search_path', 'other', false); SET app.tenant = 7;
  PREPARE p AS SELECT 1; SELECT pg_advisory_lock(1); CREATE TEMP TABLE scratch AS SELECT 5 AS x;
  DECLARE c CURSOR WITH HOLD FOR SELECT 1; SET standard_conforming_strings = off;)sql";

class PostgresPooledSql : public PostgresShop {
 protected:
  void SetUp() override {
    database.sql(R"(
      CREATE TABLE t (x int); CREATE SCHEMA other;
      CREATE TABLE other.t (x int UNIQUE DEFERRABLE INITIALLY DEFERRED);
      CREATE PROCEDURE other.twice() LANGUAGE plpgsql AS
        'BEGIN INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2); END')");
    must(workspace().add_resource(
        {.type = "postgres", .name = "shop/db", .fields = pooler.fields()}));
  }

  [[nodiscard]] Result<WriteResult> write(const std::string& script) const {
    return it().write("", script, {.checkpoint = false});
  }

  void expect_nothing_left() const {
    EXPECT_EQ(pooler.leftovers(), "");
    EXPECT_EQ(sh(pooler.client() + " -c \"SELECT current_setting('app.tenant', true) IS NULL\""),
              "t\n");
  }

  [[nodiscard]] sql::ClientSession open_session() const {
    return sql::ClientSession(
        must(engines::postgres::connect_for_dbx({.connection_string = pooler.location()}, {})));
  }

  static Result<std::string> ask(sql::ClientSession& session, const std::string& sql,
                                 std::string schema = {}) {
    std::string cells;
    const auto take = [&](const Row& row) {
      cells += to_text(row.at(0));
      return Result<void>();
    };
    return session
        .execute({.sql = sql, .scope = {.schema = std::move(schema)}}, sql::ClientSession::kAllRows,
                 take, {})
        .map([&](const sql::Page& /*page*/) { return cells; });
  }

  Pooler pooler{*this, database, 1};
};

TEST_F(PostgresPooledSql, ReadingLeavesNothing) {
  EXPECT_THAT(must(it().list_children("")), ElementsAre("other.t", "t"));
  must(it().read(""));
  must(it().describe("t"));
  EXPECT_TRUE(must(it().diff(database.name())).no_change);
  expect_nothing_left();
  const QueryResult result = must(it().query(
      "SELECT current_schema, current_setting('lock_timeout') <> '0', pg_advisory_lock(1)",
      {.schema = "other"}));
  EXPECT_EQ(to_text(result.rows.at(0).at(0)) + to_text(result.rows.at(0).at(1)), "othertrue");
  expect_nothing_left();
}

TEST_F(PostgresPooledSql, AScriptHasOneSessionAndLeavesNothing) {
  must(write(std::string(kSessionState) + R"(
    CALL twice(); EXECUTE p; INSERT INTO t TABLE scratch; COPY t FROM stdin;
6
\.
    CREATE INDEX CONCURRENTLY i ON t (x); VACUUM t)"));
  EXPECT_EQ(database.sql("TABLE other.t; SELECT 'other.i'::regclass"), "1\n2\n5\n6\nother.i\n");
  expect_nothing_left();
  EXPECT_TRUE(must(it().remove("t", {.checkpoint = false})).existed);
  expect_nothing_left();
}

TEST_F(PostgresPooledSql, NorDoesOneThatFails) {
  for (const char* failing :
       {"SELECT 1 / 0", "INSERT INTO t VALUES (9), (9)", "CREATE INDEX CONCURRENTLY ON t (y)",
        "DO 'BEGIN COMMIT; RAISE division_by_zero; END'"}) {
    EXPECT_THAT(write(std::string(kSessionState) + failing), fails_with(kEngine)) << failing;
    expect_nothing_left();
  }
}

TEST_F(PostgresPooledSql, NorDoesOneThatIsKilled) {
  put("script", std::string(kSessionState) +
                    "DO 'BEGIN INSERT INTO t VALUES (1); COMMIT; PERFORM pg_sleep(1); END'");
  sh(fmt::format(R"(agents resource write shop/db --no-checkpoint --file script &
    until [[ $({} -c 'TABLE other.t') ]]; do kill -0 $!; sleep 0.02; done; kill -KILL $! || true)",
                 database.client()));
  expect_nothing_left();
}

TEST_F(PostgresPooledSql, NorDoADryRunAndASandbox) {
  const std::string script = std::string(kSessionState) + "INSERT INTO t VALUES (1)";
  EXPECT_EQ(must(it().write("", script, {.dry_run = true}))
                .changes.value_or(ResourceChanges())
                .database.tables.at(0)
                .name,
            "other.t");
  expect_nothing_left();
  EXPECT_THAT(it().write("", script + "; SELECT 1 / 0", {.dry_run = true}), fails_with(kEngine));
  expect_nothing_left();
  auto sandbox = must(it().create_sandbox());
  must(sandbox->write("", script));
  EXPECT_THAT(must(sandbox->query("TABLE t")).rows, SizeIs(1));
  sandbox.reset();
  expect_nothing_left();
  EXPECT_EQ(database.sql("TABLE other.t"), "");
}

TEST_F(PostgresPooledSql, TheSchemaOfAUrlHoldsThoughThePoolerRefusesOptions) {
  sh("agents resource add postgres other --connection-string " +
     shell_word(pooler.location() + "?schema=other&pgbouncer=true"));
  sh("agents resource write other --no-checkpoint --data 'INSERT INTO t VALUES (1)'");
  EXPECT_EQ(database.sql("TABLE other.t"), "1\n");
  expect_nothing_left();
}

// The pool has one connection, so looking for leftovers also shows that it was given back.
TEST_F(PostgresPooledSql, AClientsSessionSharesThePoolUntilItHasState) {
  {
    sql::ClientSession session = open_session();
    must(ask(session, "INSERT INTO t VALUES (1)", "other"));
    EXPECT_THAT(ask(session, "INSERT INTO t VALUES (1)", "other"),
                fails_with(kEngine, "duplicate"));
    EXPECT_EQ(must(ask(session, "TABLE t", "other")), "1");
    expect_nothing_left();
    EXPECT_EQ(must(ask(session, "TABLE t")), "");
    must(ask(session, "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (3)"));
    EXPECT_EQ(must(ask(session, "SHOW transaction_isolation")), "serializable");
    must(ask(session, "COMMIT"));
    expect_nothing_left();

    must(ask(session, kSessionState));
    EXPECT_THAT(ask(session, "SELECT 1 / 0"), fails_with(kEngine));
    must(ask(session, "BEGIN; DELETE FROM t; ROLLBACK; VACUUM t; INSERT INTO t TABLE scratch"));
    EXPECT_FALSE(session.connection().in_transaction());
    EXPECT_EQ(database.sql("TABLE t; TABLE other.t"), "3\n1\n5\n");
    EXPECT_EQ(must(ask(session, "SHOW work_mem")), "9MB");
  }
  expect_nothing_left();
}

}  // namespace
}  // namespace agents::test
