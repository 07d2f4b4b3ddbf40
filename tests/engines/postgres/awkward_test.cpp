// Databases that are in order, but that a plain dump and restore trips over.

#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

using testing::ContainsRegex;

class PostgresAwkward : public PostgresShop {
 protected:
  void recreate(const std::string& clauses) const {
    database.destroy();
    database.admin("CREATE DATABASE :it OWNER :it TEMPLATE template0 " + clauses, "postgres");
  }

  [[nodiscard]] std::vector<std::string> warnings_of_rollback() const {
    return must(workspace().rollback(id)).warnings;
  }
};

TEST_F(PostgresAwkward, TextKeepsItsBytesInAnyEncoding) {
  const std::string bytes = "SELECT convert_to(x, getdatabaseencoding()) FROM t ORDER BY 1";
  recreate("ENCODING EUC_JP");
  start_from(R"(CREATE TABLE t (x text); INSERT INTO t VALUES (E'\xad\xf0'), (E'\xa2\xe2'))");
  database.sql("DELETE FROM t");
  rollback(id);
  EXPECT_EQ(database.sql(bytes), "\\xa2e2\n\\xadf0\n");

  recreate("ENCODING WIN1252");
  start_from(R"(CREATE TABLE t (x text); INSERT INTO t VALUES (E'\x81'), ('€'))");
  database.sql("DELETE FROM t WHERE x = '€'");
  EXPECT_EQ(changes_since(id).database.tables.at(0).rows.at(0).cells.at(0).before, Value("€"));
  expect_exact_rollback();
}

TEST_F(PostgresAwkward, RowsGoIntoADatabaseThatWasMadeAnewInAnotherEncoding) {
  recreate("ENCODING LATIN1");
  start_from("CREATE TABLE t AS SELECT 'é' AS x");
  recreate("ENCODING UTF8");
  EXPECT_THAT(warnings_of_rollback(), Contains(HasSubstr("database '(this)' is not as in")));
  EXPECT_EQ(database.sql("TABLE t"), "é\n");
}

TEST_F(PostgresAwkward, FunctionsThatRelyOnTheDatabasesSearchPathWork) {
  start_from(R"sql(CREATE SCHEMA lib; ALTER DATABASE :it SET search_path = public, lib;
    SET search_path = public, lib;
    CREATE FUNCTION lib.twice(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT $1 || $1';
    CREATE FUNCTION key(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT twice($1)';
    CREATE TABLE t (x text CHECK (key(x) <> ''));
    DO $$ BEGIN IF current_setting('server_version_num')::int < 170000 THEN  -- Later ones refuse.
      CREATE INDEX ON t (key(x)); END IF; END $$;
    INSERT INTO t VALUES ('a'))sql");
  database.sql("UPDATE t SET x = 'b'");
  expect_exact_rollback();
  database.destroy();
  database.allow_clones();
  rollback(id);
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresAwkward, AnExtensionsOperatorsAndVersionStay) {
  start_from(R"sql(CREATE EXTENSION citext VERSION '1.4';
    CREATE TABLE t (a citext, b citext, differ bool GENERATED ALWAYS AS (a IS DISTINCT FROM b) STORED);
    CREATE VIEW v AS SELECT nullif(a, b), CASE a WHEN b THEN 1 END FROM t;
    INSERT INTO t VALUES ('A', 'a'))sql");
  database.sql("DROP TABLE t CASCADE; DROP EXTENSION citext");
  expect_exact_rollback();
  EXPECT_EQ(database.sql("SELECT differ FROM t"), "f\n");
  database.sql("ALTER EXTENSION citext UPDATE");
  EXPECT_THAT(warnings_of_rollback(), Contains(HasSubstr("extension 'citext' is not as in")));
}

TEST_F(PostgresAwkward, ATableThatOnlyItsExtensionCouldCreateIsNotLost) {
  log_in_as_superuser();
  start_from(
      "CREATE EXTENSION citext; CREATE TABLE t AS SELECT 1; ALTER EXTENSION citext ADD TABLE t");
  database.admin("CREATE SCHEMA x; ALTER EXTENSION citext SET SCHEMA x");
  EXPECT_THAT(workspace().rollback(id), fails_with(kEngine, "the table 't' would not be"));
  EXPECT_EQ(database.admin("TABLE x.t"), "1\n");
}

TEST_F(PostgresAwkward, ANewColumnOrFunctionBodyIsTakenBackInPlace) {
  enrol({"t"});
  start_from(R"sql(CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1';
    CREATE TABLE t (x int DEFAULT f()); CREATE MATERIALIZED VIEW stale AS TABLE t;
    INSERT INTO t DEFAULT VALUES)sql");
  database.sql(R"sql(CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 2';
    CREATE TYPE e AS ENUM ('a'); ALTER TABLE t ADD y e, ADD "CONSTRAINT" int[] DEFAULT ARRAY[1, 2],
    ADD CHECK (x > 0); CREATE VIEW v AS SELECT y FROM t)sql");
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "excluded table 't'"));
  enrol();
  database.sql("DROP VIEW v; ALTER TABLE t DROP y, DROP \"CONSTRAINT\"");
  rollback(id);
  EXPECT_EQ(database.dump(), original);

  start_from("");
  database.sql(R"sql(ALTER TABLE t ADD s serial, ADD "CONSTRAINT" int[] DEFAULT ARRAY[1, 2];
    CREATE TYPE e AS ENUM ('a'); ALTER TABLE t ADD y e; CREATE VIEW v AS SELECT y FROM t)sql");
  expect_exact_rollback();
  EXPECT_EQ(database.sql("TABLE stale"), "");
}

TEST_F(PostgresAwkward, ForcedRowSecurityStopsNoKeyAndNoRefresh) {
  start_from(R"sql(CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t);
    INSERT INTO t VALUES (1, 1), (2, 1); CREATE POLICY p ON t USING (id = 2);
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE MATERIALIZED VIEW m AS TABLE t)sql");
  for (const char* change : {"ALTER TABLE t DROP CONSTRAINT t_boss_fkey", "DROP TABLE t CASCADE"}) {
    database.sql(change);
    expect_exact_rollback();
  }
}

TEST_F(PostgresAwkward, RowsThatBreakAValidConstraintComeBack) {
  start_from(R"sql(CREATE TABLE z AS SELECT 1 AS x;
    CREATE FUNCTION known(int) RETURNS bool LANGUAGE sql AS 'SELECT $1 IN (TABLE z)';
    CREATE TABLE a (x int CHECK (known(x))); INSERT INTO a VALUES (1))sql");
  database.sql("TRUNCATE a, z");
  expect_exact_rollback();

  database.sql("ALTER TABLE z ADD PRIMARY KEY (x); CREATE TABLE orphans (x int REFERENCES z)");
  database.admin(
      "SET session_replication_role = replica; INSERT INTO orphans VALUES (7); DELETE FROM z");
  start_from("");
  database.sql("DROP TABLE a, orphans");
  EXPECT_THAT(warnings_of_rollback(), AllOf(Contains(ContainsRegex("NOT VALID.*a_x_check")),
                                            Contains(ContainsRegex("NOT VALID.*orphans_x_fkey"))));
  EXPECT_EQ(database.sql("TABLE a; TABLE orphans"), "1\n7\n");
}

TEST_F(PostgresAwkward, APublishedTableWithoutAKeyIsWrittenInPlace) {
  start_from("CREATE TABLE t (x int); CREATE PUBLICATION p FOR TABLE t");
  database.sql("INSERT INTO t VALUES (1)");
  expect_exact_rollback();
}

TEST_F(PostgresAwkward, WhatOnlyASuperuserChangesIsTakenBack) {
  log_in_as_superuser();
  database.admin(R"sql(CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;
    CREATE USER MAPPING FOR PUBLIC SERVER s)sql");
  start_from("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t)");
  database.admin(R"sql(ALTER TABLE t DISABLE TRIGGER ALL; ALTER DATABASE :it OWNER TO admin;
    ALTER SERVER s OPTIONS (secret_access_key 'hunter2', url 'postgres://u:hunter2@h/d');
    ALTER DATABASE :it SET app.jwt_secret = 'hunter2')sql");
  EXPECT_THAT(sh("agents diff shop"),
              AllOf(HasSubstr("disabled foreign keys of t"), Not(HasSubstr("hunter2"))));
  expect_exact_rollback();
  EXPECT_THAT(it().write("", "INSERT INTO t VALUES (1, 7)"), fails_with(kEngine, "t_boss_fkey"));
}

TEST_F(PostgresAwkward, ACheckpointGetsPastDdlThatWaitsForIt) {
  database.sql("CREATE TABLE t AS SELECT 1 AS x");
  // The stand-in for pg_dump lets a TRUNCATE get ahead of the real one.
  put("late",
      "#!/bin/bash\nif [[ $* == *--schema-only* ]]; then\n" + database.client() +
          " -c 'TRUNCATE t' >/dev/null 2>&1 &\nuntil [[ $(" + database.client() +
          " -c \"SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 't'::regclass\") ]]; "
          "do sleep 0.05; done\nfi\nexec pg_dump \"$@\"");
  sh("chmod +x late; AGENTS_PG_DUMP=./late agents checkpoint shop");
  EXPECT_EQ(database.sql("TABLE t"), "");
  EXPECT_THAT(sh("agents diff shop"), HasSubstr("1 row deleted"));
}

TEST_F(PostgresAwkward, LibpqsVariablesDoNotLeadPgDumpAstray) {
  EXPECT_EQ(run("PGHOSTADDR=127.0.0.1 PGCLIENTENCODING=LATIN1 agents checkpoint shop").status, 0);
}

}  // namespace
}  // namespace agents::test
