// All clients of a server share one table of locks, so these tests have a server of their own.

#include <fmt/core.h>

#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresOwnServerLocks : public PostgresShop {
 protected:
  // With room for some 500 locks, and about as many to spare, a few hundred tables do what 2,700 do
  // to a server with its defaults.
  void SetUp() override {
    restart_with("SET max_locks_per_transaction = 10; ALTER SYSTEM SET max_connections = 30");
    PostgresShop::SetUp();
    start_from(for_each_table(
        "CREATE TABLE t%1$s (id serial PRIMARY KEY, a int UNIQUE, b int UNIQUE, c int UNIQUE, "
        "d int UNIQUE); INSERT INTO t%1$s DEFAULT VALUES"));
  }

  void TearDown() override { restart_with("RESET ALL"); }

  void restart_with(const std::string& settings) const {
    database.admin("ALTER SYSTEM " + settings + "; CHECKPOINT", "postgres");
    sh("$AGENTS_TEST_DATABASE_SERVER kill postgres; $AGENTS_TEST_DATABASE_SERVER start postgres");
  }

  // A transaction each.
  [[nodiscard]] static std::string for_each_table(const std::string& statements) {
    return fmt::format("SELECT format('{}', n) FROM generate_series(1, 350) n \\gexec\n",
                       statements);
  }
};

TEST_F(PostgresOwnServerLocks, MoreIndexesThanLocksAreCapturedAndRolledBack) {
  database.sql(for_each_table("UPDATE t%s SET a = 1") + "DROP TABLE t7");
  EXPECT_THAT(changes_since(id).database.tables, SizeIs(350));
  expect_exact_rollback();
}

TEST_F(PostgresOwnServerLocks, WhatOnlyAddsIsDoneInInstalmentsAndTheRestIsRefused) {
  database.sql(for_each_table("ALTER TABLE t%s DROP d"));
  const std::string changed = database.dump();
  EXPECT_THAT(workspace().rollback(id), fails_with(kUnsupported, "max_locks_per_transaction"));
  EXPECT_EQ(database.dump(), changed);
  database.sql(for_each_table("DROP TABLE t%s"));
  expect_exact_rollback();
}

TEST_F(PostgresOwnServerLocks, ASandboxIsBuiltBesideAnApplication) {
  database.allow_clones();
  OtherConnection application(*this, database);
  application.run("SELECT 1;");
  const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
  must(resource(sandbox.name).write("", "UPDATE t9 SET a = 9"));
  EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name)).discarded);
  EXPECT_EQ(application.run("SELECT a FROM t9;"), "9\n");
}

}  // namespace
}  // namespace agents::test
