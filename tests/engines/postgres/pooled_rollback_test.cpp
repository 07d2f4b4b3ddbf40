// Checkpoints, rollbacks and sandboxes through PgBouncer in transaction mode.

#include "engines/postgres/pooler.hpp"
#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresPooledRollback : public PostgresShop {};

TEST_F(PostgresPooledRollback, NeedsOneConnectionAndLeavesNothingOnIt) {
  const Pooler pooler(*this, database, 1);
  log_in_with(pooler.fields());
  start_from(every_kind_of_object() + "SELECT lo_from_bytea(7, 'seven')");
  const std::string backend = pooler.client() + " -c 'SELECT pg_backend_pid()'";
  const std::string first_backend = sh(backend);
  EXPECT_EQ(pooler.leftovers(), "");
  database.sql("DROP SCHEMA sales CASCADE; UPDATE people SET role = 'boss' WHERE id = 3");
  EXPECT_FALSE(changes_since(id).empty());
  EXPECT_EQ(pooler.leftovers(), "");
  expect_exact_rollback();
  EXPECT_EQ(pooler.leftovers(), "");
  EXPECT_EQ(sh(backend), first_backend);
}

TEST_F(PostgresPooledRollback, AFailureLeavesNothingEither) {
  const Pooler pooler(*this, database, 1);
  log_in_with(pooler.fields());
  start_from("CREATE TABLE t AS SELECT 1 AS x; CREATE FUNCTION f() RETURNS int RETURN 1");
  database.admin("UPDATE t SET x = 2; ALTER TABLE t OWNER TO admin; GRANT SELECT ON t TO :it");
  EXPECT_THAT(workspace().rollback(id), fails_with(kPermissionDenied, "nothing was changed"));
  EXPECT_EQ(pooler.leftovers(), "");
}

TEST_F(PostgresPooledRollback, GivesUpOnALockThatIsHeld) {
  const Pooler pooler(*this, database, 1);
  log_in_with(pooler.fields());
  start_from("CREATE TABLE t AS SELECT 1 AS x");
  OtherConnection application(*this, database);
  application.run("BEGIN; UPDATE t SET x = 2;");
  EXPECT_THAT(run("timeout 60 agents rollback --yes --lock-timeout 1 " + id).err,
              HasSubstr("holds 'public.t'"));
  EXPECT_EQ(pooler.leftovers(), "");
}

TEST_F(PostgresPooledRollback, TheApplicationBesideItSeesNoError) {
  const Pooler pooler(*this, database, 3);
  enrol({"visits"});
  log_in_with(pooler.fields());
  start_from("CREATE TABLE visits (at serial); CREATE TABLE t AS SELECT 1 AS x");
  put("visit",
      "INSERT INTO visits SELECT FROM t LIMIT 1;\nSELECT 1 / (current_setting('lock_timeout') = "
      "'0')::int;\n");
  sh("(while [[ ! -e stop ]]; do cat visit; sleep 0.01; done | " + pooler.client() +
     " >answers 2>errors) & trap 'touch stop; wait' EXIT\n"
     "until [[ -s answers ]]; do sleep 0.02; done\n"
     "for n in 1 2 3; do " +
     pooler.client() +
     " -c \"UPDATE t SET x = 2; CREATE VIEW v AS TABLE t\"\n"
     "agents diff shop; agents checkpoint shop; agents rollback --yes " +
     id + "; done");
  EXPECT_EQ(get("errors"), "");
  EXPECT_EQ(database.sql("TABLE t; SELECT to_regclass('v') IS NULL"), "1\nt\n");
  EXPECT_EQ(database.sql("SELECT count(*) FROM visits"), sh("wc -l <answers"));
  EXPECT_EQ(pooler.leftovers(), "");
}

TEST_F(PostgresPooledRollback, ASandboxIsMadeCommittedAndDropped) {
  database.allow_clones();
  const Pooler pooler(*this, database, 1);
  log_in_with(pooler.fields());
  database.sql(every_kind_of_object());
  const SandboxInfo sandbox = must(workspace().create_sandbox("shop/db"));
  must(resource(sandbox.name).write("", "CREATE TABLE notes AS SELECT 'kept' AS body"));
  EXPECT_TRUE(must(workspace().commit_sandbox(sandbox.name)).discarded);
  EXPECT_EQ(database.sql("TABLE notes"), "kept\n");
  EXPECT_EQ(pooler.leftovers(), "");
  EXPECT_EQ(sh(pooler.client() +
               " -c '\\connect postgres' -c 'SHOW statement_timeout' -c 'SHOW lock_timeout'"),
            "0\n0\n");
}

}  // namespace
}  // namespace agents::test
