// Where a rollback meets the application, it is the one to give way.

#include <future>

#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresLocks : public PostgresShop {
 protected:
  void SetUp() override {
    PostgresShop::SetUp();
    start_from(
        R"sql(CREATE TABLE parent (id int PRIMARY KEY, n int); INSERT INTO parent VALUES (1, 0);
      CREATE TABLE child (id serial PRIMARY KEY, parent int REFERENCES parent); CREATE VIEW v AS TABLE parent)sql");
  }

  // The application has begun its transaction, and goes on once the rollback waits for it.
  void expect_both_succeed(const std::string& change, const std::string& opening,
                           const std::string& rest) {
    SCOPED_TRACE(change);
    database.sql(change);
    OtherConnection app(*this, database);
    app.run("BEGIN;" + opening);
    auto rolling = std::async(std::launch::async, [&] { return workspace().rollback(id); });
    const std::string waiters =
        "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY "
        "(pg_blocking_pids(pid));";
    while (app.run(waiters) == "0\n")
      ASSERT_NE(rolling.wait_for(std::chrono::milliseconds(1)), std::future_status::ready);
    EXPECT_THAT(app.run(rest + "COMMIT;"), Not(HasSubstr("ERROR")));
    must(rolling.get());
    EXPECT_EQ(database.dump(), original);
  }
};

constexpr const char* kWritesBoth =
    "INSERT INTO child (parent) VALUES (1); UPDATE parent SET n = n + 1;";

TEST_F(PostgresLocks, AnApplicationThatReadsAndThenWritesIsNotAborted) {
  expect_both_succeed("ALTER TABLE parent ALTER n SET DEFAULT 1", "SELECT * FROM parent;",
                      kWritesBoth);
  expect_both_succeed("DROP TABLE child; CREATE TABLE child (parent int)", "SELECT * FROM child;",
                      kWritesBoth);
  expect_both_succeed("UPDATE parent SET n = 5", "INSERT INTO child DEFAULT VALUES;", kWritesBoth);
}

TEST_F(PostgresLocks, NorIsOneThatHoldsASequenceOrAView) {
  expect_both_succeed("INSERT INTO child DEFAULT VALUES", "SELECT nextval('child_id_seq');",
                      kWritesBoth);
  expect_both_succeed("DROP VIEW v; CREATE VIEW v AS SELECT 1 AS one", "TABLE v;", kWritesBoth);
}

TEST_F(PostgresLocks, ARollbackOfRowsDoesNotWaitForReaders) {
  database.sql(kWritesBoth);
  OtherConnection app(*this, database);
  app.run("BEGIN; TABLE parent; TABLE child;");
  expect_exact_rollback();
}

TEST_F(PostgresLocks, ACheckpointPastForcedRowSecurityWaitsForNobody) {
  database.sql(
      R"sql(CREATE TABLE secrets AS SELECT n, E'a\tb\\' || n AS body, NULL::int AS nothing FROM generate_series(1, 25000) n;
    ALTER TABLE secrets ADD PRIMARY KEY (n), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own ON secrets USING (n = current_setting('app.tenant')::int))sql");
  {
    OtherConnection app(*this, database);
    app.run("BEGIN; SET app.tenant = 7; UPDATE secrets SET body = '';");
    start_from("");
    EXPECT_TRUE(changes_since(id).empty());
    EXPECT_EQ(app.run("COMMIT;"), "");
  }
  database.admin("DELETE FROM secrets WHERE n > 24990");
  EXPECT_EQ(changes_since(id).database.tables.at(0).total(), 11);
  expect_exact_rollback();
}

}  // namespace
}  // namespace agents::test
