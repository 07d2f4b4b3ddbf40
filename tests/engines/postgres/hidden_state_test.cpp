// State that a dump does not show, or that depends on other objects without the dump saying so.

#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

class PostgresHiddenState : public PostgresShop {
 protected:
  // The query's answer must come back as well as the dump.
  void expect_return_after(const std::string& change, const std::string& query) const {
    SCOPED_TRACE(change);
    const std::string answer = database.sql(query);
    database.sql(change);
    EXPECT_FALSE(changes_since(id).empty());
    expect_exact_return();
    EXPECT_EQ(database.sql(query), answer);
  }
};

constexpr const char* kFailingIndex =
    "\n\\set ON_ERROR_STOP 0\nCREATE UNIQUE INDEX CONCURRENTLY broken ON t (x)";
constexpr const char* kDuplicates = "CREATE TABLE t AS SELECT 1 AS x FROM generate_series(1, 2);";

TEST_F(PostgresHiddenState, AnInvalidIndexIsShownAndRemoved) {
  start_from(kDuplicates);
  database.sql(kFailingIndex);
  EXPECT_THAT(sh("agents diff shop"), HasSubstr("invalid index broken"));
  expect_exact_return();
  EXPECT_EQ(database.sql("SELECT to_regclass('broken') IS NULL"), "t\n");
}

TEST_F(PostgresHiddenState, AnInvalidIndexOfTheCheckpointStaysButIsNotMadeAgain) {
  start_from(std::string(kDuplicates) + kFailingIndex);
  expect_return_after("DELETE FROM t", "SELECT to_regclass('broken')");
  database.sql("DROP TABLE t");
  const std::vector<std::string> warnings = must(workspace().rollback(id)).warnings;
  EXPECT_THAT(warnings, AllOf(Contains(HasSubstr("invalid index 'broken' is not made again")),
                              Not(Contains(HasSubstr("rebuilt")))));
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresHiddenState, ValuesThatNameObjectsFollowTheirRebuilding) {
  start_from(R"sql(CREATE TABLE t (id int PRIMARY KEY, x int); CREATE UNIQUE INDEX by_x ON t (x);
    CREATE TYPE e AS ENUM ('a'); CREATE FUNCTION f(int) RETURNS int IMMUTABLE RETURN $1;
    CREATE VIEW v AS SELECT id, x FROM t GROUP BY id;
    CREATE TABLE names (id int PRIMARY KEY, r regclass UNIQUE, more regclass[], p regprocedure, y regtype);
    CREATE INDEX ON names (f(id)); CREATE TABLE child (id int REFERENCES names);
    INSERT INTO names VALUES (1, 'by_x', '{t_pkey,v}', 'f(int)', 'e'), (2, 'names_pkey', '{t}', NULL, NULL);
    INSERT INTO child VALUES (1); INSERT INTO t VALUES (1, 1))sql");
  for (const char* change :
       {"DROP TABLE t, names, child CASCADE", "DROP INDEX by_x; INSERT INTO t VALUES (2, 1)",
        "ALTER TABLE t ALTER x SET NOT NULL; DELETE FROM child; DELETE FROM names",
        "ALTER INDEX by_x SET (fillfactor = 50)", "ALTER TYPE e ADD VALUE 'b'",
        "DROP FUNCTION f CASCADE"}) {
    expect_return_after(change, "TABLE names ORDER BY 1");
  }
}

TEST_F(PostgresHiddenState, ConstantsThatNameObjectsDoToo) {
  start_from(R"sql(CREATE TABLE z (id int PRIMARY KEY, x int); CREATE INDEX by_x ON z (x);
    CREATE TABLE a (one regclass DEFAULT 'by_x', key regclass DEFAULT 'z_pkey', many regclass[] DEFAULT '{z}');
    CREATE VIEW b AS SELECT '{z}'::regclass[] AS many, 'by_x'::regclass AS one;
    INSERT INTO a DEFAULT VALUES)sql");
  for (const char* change : {"ALTER TABLE z ALTER x SET NOT NULL", "DROP TABLE a, z CASCADE",
                             "ALTER INDEX z_pkey SET (fillfactor = 50)"}) {
    expect_return_after(change, "TABLE a; TABLE b");
  }
}

TEST_F(PostgresHiddenState, IndexesAndStoredColumnsFollowTheFunctionsBehindThem) {
  start_from(R"sql(CREATE FUNCTION factor() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 2; END';
    CREATE FUNCTION scaled(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
      AS 'BEGIN RETURN $1 * public.factor(); END';
    CREATE TABLE t AS SELECT 1 AS x; CREATE INDEX ON t (scaled(x));
    CREATE TABLE g (x int, y int GENERATED ALWAYS AS (scaled(x)) STORED); INSERT INTO g VALUES (1);
    CREATE MATERIALIZED VIEW m AS SELECT scaled(x) FROM t)sql");
  expect_return_after(
      R"sql(CREATE OR REPLACE FUNCTION factor() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 3; END';
            REINDEX TABLE t; UPDATE g SET x = x; REFRESH MATERIALIZED VIEW m)sql",
      "SET enable_seqscan = off; SELECT x FROM t WHERE scaled(x) = 2; TABLE g; TABLE m");
}

TEST_F(PostgresHiddenState, AReplicaIdentityGoesWithItsIndex) {
  const std::string identity =
      "SELECT relreplident, pg_get_replica_identity_index(oid) FROM pg_class WHERE relname = 't'";
  const std::string use_index =
      "CREATE UNIQUE INDEX u ON t (x); ALTER TABLE t REPLICA IDENTITY USING INDEX u;";
  start_from("CREATE TABLE t (id int PRIMARY KEY, x int NOT NULL); INSERT INTO t VALUES (1, 1)");
  expect_return_after(use_index, identity);
  expect_return_after(use_index + "DROP INDEX u", identity);
  start_from(use_index + "DROP INDEX u");
  expect_return_after("ALTER TABLE t REPLICA IDENTITY DEFAULT", identity);
  expect_return_after("DROP TABLE t", identity);
}

TEST_F(PostgresHiddenState, ClusterMarksAndFilledInDefaultsComeBack) {
  start_from(R"sql(CREATE TABLE t (id int PRIMARY KEY, gone int); INSERT INTO t VALUES (1, 1);
    ALTER TABLE t DROP gone, ADD x text DEFAULT 'then'; ALTER TABLE t ALTER x SET DEFAULT 'now';
    CREATE INDEX by_x ON t (x); CLUSTER t USING by_x; ALTER TABLE t ADD y int DEFAULT 1)sql");
  for (const char* change : {"CLUSTER t USING t_pkey", "ALTER TABLE t SET WITHOUT CLUSTER",
                             "ALTER TABLE t DROP y; ALTER TABLE t ADD y int DEFAULT 2; ALTER TABLE "
                             "t ALTER y SET DEFAULT 1"}) {
    expect_return_after(change, "TABLE t");
  }
}

TEST_F(PostgresHiddenState, AChildKeepsItsColumnsOrderAndWhatItInherits) {
  start_from(R"sql(CREATE TABLE parent (a int NOT NULL CHECK (a > 0), b text);
    ALTER TABLE parent ALTER b SET STORAGE EXTERNAL;
    CREATE TABLE child (b text, c int) INHERITS (parent); CREATE TABLE grandchild (g int) INHERITS (child);
    ALTER TABLE parent ADD d text COLLATE "C" DEFAULT 'late';
    INSERT INTO child VALUES (1, 'b', 3); INSERT INTO grandchild VALUES (1, 'b', 3, 4);
    DO $$ BEGIN IF current_setting('server_version_num')::int < 180000 THEN  -- Later ones refuse.
      ALTER TABLE child ALTER a DROP NOT NULL; INSERT INTO child VALUES (NULL); END IF; END $$)sql");
  for (const char* change :
       {"DROP TABLE parent CASCADE",
        "ALTER TABLE grandchild NO INHERIT child; ALTER TABLE grandchild INHERIT child",
        "DELETE FROM child WHERE a IS NULL; ALTER TABLE child ALTER a SET NOT NULL; DELETE FROM "
        "grandchild",
        "DROP TABLE grandchild; CREATE TABLE grandchild (g int) INHERITS (child)"}) {
    expect_return_after(change, R"sql(
      SELECT relname, attname, attislocal, attinhcount, attnotnull FROM pg_attribute
      JOIN pg_class c ON c.oid = attrelid WHERE relname LIKE '%child' AND attnum > 0 ORDER BY 1, attnum;
      SELECT conrelid::regclass::text, conislocal FROM pg_constraint WHERE conname = 'parent_a_check' ORDER BY 1)sql");
  }
}

TEST_F(PostgresHiddenState, RowsThatHoldAnotherTablesRowsComeBack) {
  start_from(R"sql(CREATE TYPE e AS ENUM ('a', 'b'); CREATE TABLE spot (x int, k e);
    CREATE DOMAIN spots AS spot[]; CREATE TABLE paths (p spots); CREATE INDEX ON paths USING hash (p);
    INSERT INTO paths VALUES ('{"(1,a)"}'))sql");
  for (const char* change : {"ALTER TABLE spot ADD y int; REINDEX TABLE paths",
                             "ALTER TABLE spot DROP x", "ALTER TYPE e RENAME VALUE 'a' TO 'c'"}) {
    expect_return_after(
        change, R"sql(SET enable_seqscan = off; SELECT * FROM paths WHERE p = '{"(1,a)"}')sql");
  }
}

TEST_F(PostgresHiddenState, APasswordThatAloneHasChangedIsAChange) {
  log_in_as_superuser();
  database.admin("ALTER DATABASE :it SET app.password = 'hunter2'");
  start_from("CREATE TABLE t (x int)");
  must(it().write("", "INSERT INTO t VALUES (1)"));
  database.admin("ALTER DATABASE :it SET app.password = 'hunter3'");
  must(workspace().undo("shop"));
  EXPECT_EQ(database.sql("SELECT count(*), current_setting('app.password') FROM t"), "0|hunter3\n");
  EXPECT_THAT(sh("agents diff " + id),
              AllOf(HasSubstr("another password"), Not(HasSubstr("hunter"))));
  expect_exact_rollback();
}

TEST_F(PostgresHiddenState, BackslashesStayWithoutStandardConformingStrings) {
  database.sql("ALTER ROLE :it SET standard_conforming_strings = off");
  start_from(R"sql(CREATE TYPE e AS ENUM (E'a\\b');
    CREATE TABLE t (x text DEFAULT E'c:\\d' CHECK (x !~ E'\\d\\\\''') PRIMARY KEY, y e);
    COMMENT ON TABLE t IS E'one \\ two \\\\'; INSERT INTO t DEFAULT VALUES)sql");
  expect_return_after("DROP TABLE t; DROP TYPE e", "TABLE t");
  database.sql("ALTER ROLE :it RESET ALL; CREATE TABLE passing (); DROP TABLE passing");
  EXPECT_TRUE(changes_since(id).empty());
}

TEST_F(PostgresHiddenState, ANewerPgDumpChangesNothing) {
  database.sql(every_kind_of_object() + R"sql(GRANT ALL ON people TO pg_monitor;
    REVOKE TRIGGER ON audit FROM CURRENT_USER; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO pg_monitor;
    ALTER TABLE birds ALTER name SET NOT NULL, ALTER name SET STATISTICS 5;
    CREATE TABLE fish () INHERITS (animals); ALTER TABLE fish ALTER legs SET NOT NULL)sql");
  const std::string newer =
      "AGENTS_PG_DUMP=" + server_variable("AGENTS_TEST_NEWEST_PG_BIN") + "/pg_dump agents ";
  const std::string stir = "CREATE TABLE passing (); DROP TABLE passing";  // So that pg_dump runs.
  start_from("");
  database.sql(stir);
  EXPECT_THAT(sh(newer + "diff shop"), HasSubstr("no changes"));
  sh(newer + "checkpoint shop");
  const std::string later = checkpoint("shop");
  database.sql(stir);
  EXPECT_TRUE(changes_since(later).empty());
  database.sql("DROP SCHEMA public, sales CASCADE; CREATE SCHEMA public");
  EXPECT_THAT(sh(newer + "rollback --yes " + later + " 2>&1"), Not(HasSubstr("not as in")));
  EXPECT_EQ(database.dump(), original);
}

}  // namespace
}  // namespace agents::test
