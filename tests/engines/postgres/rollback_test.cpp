#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresRollback : public PostgresShop {
 protected:
  // Says where each table is stored, and which transaction wrote each of its rows.
  [[nodiscard]] std::string storage_of(const std::string& table) const {
    return database.sql("SELECT pg_relation_filenode('" + table + "'); SELECT ctid, xmin FROM " +
                        table + " ORDER BY 1");
  }
};

constexpr const char* kNumbers =
    "CREATE TABLE numbers AS SELECT n, md5(n::text) AS word FROM generate_series(1, 20000) n;"
    "ALTER TABLE numbers ADD PRIMARY KEY (n);";

TEST_F(PostgresRollback, BringsBackEveryKindOfObjectAfterAWipe) {
  start_from(every_kind_of_object());
  database.sql("DROP SCHEMA public, sales CASCADE; CREATE SCHEMA public");
  const std::string wiped = database.dump();
  expect_exact_rollback();
  EXPECT_EQ(database.sql("TABLE moods ORDER BY 1"), "sad|1\nglad|1\n|1\n");
  must(workspace().undo("shop"));
  EXPECT_EQ(database.dump(), wiped);
}

TEST_F(PostgresRollback, RecreatesADroppedDatabaseWhereTheRoleMay) {
  start_from(every_kind_of_object());
  database.destroy();
  EXPECT_THAT(workspace().rollback(id), fails_with(kPermissionDenied, "create it empty"));
  EXPECT_FALSE(database.exists());
  database.allow_clones();
  rollback(id);
  EXPECT_EQ(database.dump(), original);

  OtherConnection app(*this, database);
  app.run("SELECT 1");
  EXPECT_THAT(workspace().undo("shop"), fails_with(kBusy, "others are connected"));
}

TEST_F(PostgresRollback, ADryRunFindsOutWhetherADroppedDatabaseCanReturn) {
  const std::string guest = database.name() + "_guest";
  database.admin("CREATE ROLE " + guest);
  database.allow_clones();
  start_from("CREATE TABLE t (x int); GRANT ALL ON t TO " + guest);
  database.destroy();
  EXPECT_FALSE(must(workspace().rollback(id, {.dry_run = true})).preview.empty());
  database.admin("DROP ROLE " + guest, "postgres");
  EXPECT_THAT(workspace().rollback(id, {.dry_run = true}),
              fails_with(kEngine, guest + "\" does not exist"));
  EXPECT_EQ(database.admin("SELECT datname FROM pg_database WHERE starts_with(datname, :'it')",
                           "postgres"),
            "");
}

TEST_F(PostgresRollback, WhatAnEventTriggerLogsOfItsOwnDdlIsTakenBackToo) {
  database.sql(
      "CREATE TABLE ddl (id serial, tag text); CREATE TABLE t AS SELECT 1 AS x; CREATE "
      "MATERIALIZED VIEW m AS TABLE t");
  database.admin(R"sql(CREATE FUNCTION spy() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
      AS 'BEGIN INSERT INTO public.ddl (tag) VALUES (tg_tag); END';
    CREATE EVENT TRIGGER spy ON ddl_command_end EXECUTE FUNCTION spy())sql");
  start_from("CREATE INDEX by_x ON t (x)");
  database.sql(
      "DROP INDEX by_x; ALTER TABLE t RENAME TO u; DELETE FROM u; REFRESH MATERIALIZED VIEW m");
  expect_exact_rollback();
}

TEST_F(PostgresRollback, RestoresRowsPastTriggersRulesCascadesAndPolicies) {
  start_from(every_kind_of_object());
  database.admin(R"sql(
    DELETE FROM people WHERE name = 'Ada'; UPDATE people SET name = 'Ada' WHERE name = 'Bo';
    DELETE FROM animals; UPDATE secrets SET body = 'leaked'; DELETE FROM oddities;
    INSERT INTO nothing DEFAULT VALUES; REFRESH MATERIALIZED VIEW moods;
    REFRESH MATERIALIZED VIEW later; SELECT nextval('sales.invoice_numbers'))sql");
  const std::string filenodes = "SELECT relfilenode FROM pg_class WHERE relkind = 'r' ORDER BY oid";
  const std::string before = database.sql(filenodes);
  expect_exact_rollback();
  EXPECT_EQ(database.sql(filenodes), before);
}

TEST_F(PostgresRollback, TouchesOnlyWhatChanged) {
  start_from(std::string(kNumbers) + "CREATE TABLE other AS SELECT 1 AS x;");
  const std::string written = "SELECT count(*) FROM numbers WHERE xmin::text::int8 > " +
                              database.sql("SELECT txid_current()");
  const std::string other = storage_of("other");
  database.sql("UPDATE numbers SET word = '' WHERE n % 5000 = 0; CREATE INDEX ON numbers (n);");
  expect_exact_rollback();
  EXPECT_EQ(database.sql(written), "4\n");
  EXPECT_EQ(storage_of("other"), other);
}

TEST_F(PostgresRollback, RowsThatOnlyMovedAreNoChange) {
  start_from(kNumbers);
  database.sql("UPDATE numbers SET word = word WHERE n % 7 = 0; VACUUM FULL numbers");
  const std::string storage = storage_of("numbers");
  EXPECT_TRUE(changes_since(id).empty());
  EXPECT_THAT(must(workspace().rollback(id)).unchanged, ElementsAre("shop/db"));
  EXPECT_EQ(storage_of("numbers"), storage);
}

TEST_F(PostgresRollback, AnUnchangedRangeIsNotReadAgain) {
  // So many that the definitions, which another test's new role has us read again, weigh little.
  database.sql(kNumbers);
  start_from("INSERT INTO numbers SELECT n, md5(n::text) FROM generate_series(20001, 200000) n");
  database.sql("UPDATE numbers SET word = '' WHERE n = 5");

  const std::string traffic =
      "strace -qq -e trace=recvfrom -e signal=none -o trace agents checkpoint shop >/dev/null "
      "2>&1; grep -oP '= \\K\\d+$' trace | awk '{ n += $1 } END { print n }'";
  // Transactions that are open elsewhere on the server make recent rows look changed.
  database.sql(R"sql(DO $$ DECLARE now xid8 := pg_current_xact_id(); BEGIN COMMIT;
    WHILE pg_snapshot_xmin(pg_current_snapshot()) <= now LOOP PERFORM pg_sleep(0.05); COMMIT;
    END LOOP; END $$)sql");
  checkpoint("shop");
  database.sql("UPDATE numbers SET word = '' WHERE n = 6");
  EXPECT_LT(std::stoul(sh(traffic)), 200000 * 38 / 3);
  EXPECT_EQ(changes_since(id).database.tables.at(0).updated, 2);
}

TEST_F(PostgresRollback, SeesATransactionThatWasOpenDuringTheLastCheckpoint) {
  database.sql(kNumbers);
  OtherConnection app(*this, database);
  app.run("BEGIN; SAVEPOINT a; UPDATE numbers SET word = 'late' WHERE n = 19999");
  start_from("UPDATE numbers SET word = 'early' WHERE n = 1");
  app.run("COMMIT; VACUUM FREEZE numbers");
  EXPECT_EQ(changes_since(id).database.tables.at(0).updated, 1);
  expect_exact_rollback();
}

TEST_F(PostgresRollback, SeesValuesChangeWithoutARowBeingWritten) {
  start_from(every_kind_of_object());
  for (const char* change :
       {"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", "ALTER TABLE people RENAME TO folk",
        "ALTER TYPE pair ADD ATTRIBUTE c text"}) {
    database.sql(change);
    const std::string changed = database.dump();
    const std::string later = checkpoint("shop");
    rollback(id);
    EXPECT_EQ(database.dump(), original) << change;
    rollback(later);
    EXPECT_EQ(database.dump(), changed) << change;
    rollback(id);
  }
}

TEST_F(PostgresRollback, ARowLargerThanAChunkAndBytesInNoEncodingComeBack) {
  database.destroy();
  database.admin("CREATE DATABASE :it OWNER :it TEMPLATE template0 ENCODING SQL_ASCII", "postgres");
  start_from(R"sql(CREATE TABLE t (x text); INSERT INTO t VALUES (repeat('ab', 2000000)),
                   (convert_from('\xe9ff', 'SQL_ASCII')))sql");
  database.sql("DELETE FROM t");
  expect_exact_rollback();
}

TEST_F(PostgresRollback, RebuildsEverythingWhenRowsCannotBeWrittenInPlace) {
  start_from(every_kind_of_object() + "REVOKE UPDATE ON birds FROM CURRENT_USER");
  database.admin("UPDATE birds SET legs = 3");
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              Contains(HasSubstr("every table is rebuilt")));
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresRollback, ADryRunLeavesARenamedSequenceWhereItIs) {
  start_from("CREATE SEQUENCE s");
  database.sql("ALTER SEQUENCE s RENAME TO r; SELECT nextval('r')");
  const std::string changed = database.dump();
  must(workspace().rollback(id, {.dry_run = true}));
  EXPECT_EQ(database.dump(), changed);
  expect_exact_rollback();
}

TEST_F(PostgresRollback, RowsThatTheOwnerHasClosedToItselfTakeASecondRollback) {
  start_from("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 AS x");
  database.sql("DELETE FROM s.t; REVOKE ALL ON SCHEMA s FROM CURRENT_USER");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, Contains(HasSubstr("repeat the rollback")));
  expect_exact_rollback();
}

TEST_F(PostgresRollback, AFailureLateInTheTransactionChangesNothing) {
  const std::string guest = database.name() + "_guest";
  database.admin("CREATE ROLE " + guest);
  start_from("CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES; GRANT ALL ON t TO " +
             guest);
  database.sql("INSERT INTO t DEFAULT VALUES; REVOKE ALL ON t FROM " + guest);
  database.admin("DROP ROLE " + guest);
  const std::string changed = database.dump();
  EXPECT_THAT(workspace().rollback(id), AllOf(fails_with(kEngine, guest + "\" does not exist"),
                                              fails_with(kEngine, "nothing was changed")));
  EXPECT_EQ(database.dump(), changed);
}

TEST_F(PostgresRollback, ASuperuserRestoresOwnersAndFiresNoEventTrigger) {
  log_in_as_superuser();
  database.sql(every_kind_of_object());
  database.admin(R"sql(CREATE TABLE ddl (tag text);
    CREATE FUNCTION spy() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
      AS 'BEGIN INSERT INTO public.ddl VALUES (tg_tag); END';
    CREATE EVENT TRIGGER spy ON ddl_command_end EXECUTE FUNCTION spy())sql");
  start_from("");
  database.admin("ALTER TABLE teams OWNER TO admin; DROP SCHEMA sales CASCADE; DELETE FROM teams");
  expect_exact_rollback();
}

TEST_F(PostgresRollback, NamesWhatItDoesNotCoverAndLeavesThatAlone) {
  database.admin(
      R"sql(CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
    ALTER SERVER far OWNER TO :it)sql");
  database.sql(
      R"sql(CREATE FOREIGN TABLE abroad (x int) SERVER far; CREATE TABLE t AS SELECT 1 AS x;
    CREATE MATERIALIZED VIEW stale AS TABLE t; INSERT INTO t VALUES (2))sql");
  const CheckpointResult taken = must(it().create_checkpoint());
  for (const char* part : {"'public.abroad'", "'public.stale'"}) {
    EXPECT_THAT(taken.warnings, Contains(HasSubstr(part)));
  }
  database.sql(
      "DELETE FROM t;"
      "CREATE USER MAPPING FOR CURRENT_USER SERVER far OPTIONS (password 'hunter2')");
  EXPECT_THAT(sh("agents diff shop"), AllOf(HasSubstr("user mapping"), Not(HasSubstr("hunter2"))));
  rollback(taken.checkpoint_id);
  EXPECT_EQ(database.sql("TABLE stale"), "1\n");
  database.sql("REFRESH MATERIALIZED VIEW stale");
  EXPECT_THAT(must(workspace().rollback(taken.checkpoint_id)).warnings,
              Contains(HasSubstr("'stale' was stale")));
}

class PostgresExcludes : public PostgresShop {
 protected:
  void SetUp() override {
    enrol({"log*"});
    start_from(R"sql(CREATE TYPE level AS ENUM ('low'); CREATE TABLE users (id int PRIMARY KEY);
      CREATE TABLE logs (id serial, who int REFERENCES users ON DELETE CASCADE, level level)
        PARTITION BY RANGE (id);
      CREATE TABLE recent PARTITION OF logs DEFAULT;
      INSERT INTO users VALUES (1); INSERT INTO logs (who) VALUES (1))sql");
  }

  void expect_refusal(const std::string& change, ErrorCode code, const std::string& why) const {
    database.sql(change);
    const std::string changed = database.dump();
    EXPECT_THAT(workspace().rollback(id), fails_with(code, why));
    EXPECT_EQ(database.dump(), changed);
  }
};

TEST_F(PostgresExcludes, RowsAndTheirCounterAreLeftAlone) {
  database.sql("INSERT INTO logs (who) VALUES (1)");
  EXPECT_TRUE(changes_since(id).empty());
  database.sql("INSERT INTO users VALUES (2); CREATE INDEX ON logs (who)");
  EXPECT_THAT(must(workspace().log("shop")).at(0).members.at(0).not_covered,
              Contains("the rows of 'recent' are left out"));
  rollback(id);
  EXPECT_EQ(database.sql("TABLE users; INSERT INTO logs DEFAULT VALUES; SELECT id FROM logs"),
            "1\n1\n2\n3\n");
}

TEST_F(PostgresExcludes, ARollbackThatWouldRebuildTheTableRefuses) {
  expect_refusal("ALTER TYPE level ADD VALUE 'high'", kConflict, "excluded table 'recent'");
}

TEST_F(PostgresExcludes, ANewNameDoesNotExposeTheRows) {
  database.sql("INSERT INTO logs (who) VALUES (1)");
  const std::string wanted = database.dump();
  database.sql("ALTER TABLE logs RENAME TO past; ALTER TABLE recent RENAME TO old");
  rollback(id);
  EXPECT_EQ(database.dump(), wanted);
}

TEST_F(PostgresExcludes, ARollbackThatWouldOrphanTheRowsRefuses) {
  expect_refusal("INSERT INTO users VALUES (2); INSERT INTO logs (who) VALUES (2)", kConflict,
                 "rows of 'recent'");
}

TEST_F(PostgresExcludes, ADroppedTableReturnsEmptyAndSaysSo) {
  database.sql("DROP TABLE logs");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, Contains(HasSubstr("without its rows")));
  EXPECT_EQ(database.sql("SELECT count(*) FROM logs"), "0\n");
}

}  // namespace
}  // namespace agents::test
