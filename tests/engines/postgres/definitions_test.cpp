#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

constexpr const char* kDefinitionsToChange = R"sql(
  CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, a text, b int NOT NULL UNIQUE);
  CREATE INDEX lowered ON t (lower(a)); CREATE VIEW v AS SELECT a FROM t; CREATE SEQUENCE s;
  CREATE TABLE p (x int, y int) PARTITION BY LIST (x); CREATE INDEX ON p (y);
  CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE child () INHERITS (t);
  CREATE POLICY mine ON t USING (b > 0); CREATE RULE quiet AS ON DELETE TO t DO INSTEAD NOTHING;
  CREATE DOMAIN d AS text CHECK (VALUE <> ''); CREATE TYPE pair AS (a text);
  CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = 0);
  CREATE OPERATOR === (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int);
  CREATE STATISTICS st ON a, b FROM t; CREATE PUBLICATION pub FOR TABLE t;
  CREATE TEXT SEARCH CONFIGURATION words (COPY = simple); CREATE MATERIALIZED VIEW m AS SELECT 1;
  CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1')sql";

// Each changes what pg_dump prints.
constexpr std::array kChangesOfDefinitions = {
    "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
    "ALTER TABLE p1 FORCE ROW LEVEL SECURITY",
    "ALTER POLICY mine ON t USING (b > 1)",
    "ALTER POLICY mine ON t TO pg_monitor",
    "CREATE OR REPLACE RULE quiet AS ON DELETE TO t DO ALSO NOTHING",
    "ALTER TABLE t DISABLE RULE quiet",
    "ALTER TABLE p1 ADD CHECK (y > 0)",
    "ALTER TABLE p1 ADD UNIQUE (y)",
    "ALTER TABLE p1 ALTER y SET NOT NULL",
    "ALTER TABLE p1 ALTER y SET DEFAULT 1",
    "ALTER INDEX p1_y_idx RENAME TO p1_by_y",
    "ALTER TABLE child ALTER a SET DEFAULT 'x'",
    "ALTER TABLE t ALTER a SET STATISTICS 5",
    "ALTER TABLE t ALTER a SET STORAGE EXTERNAL",
    "ALTER TABLE t ALTER a SET COMPRESSION pglz",
    "ALTER TABLE t ALTER a SET (n_distinct = 5)",
    "ALTER TABLE t ALTER id SET INCREMENT 2",
    "ALTER TABLE t SET (toast.autovacuum_enabled = off)",
    "ALTER TABLE t CLUSTER ON t_pkey",
    "ALTER TABLE t REPLICA IDENTITY USING INDEX t_pkey",
    "ALTER TABLE t REPLICA IDENTITY USING INDEX t_b_key",
    "ALTER INDEX lowered ALTER 1 SET STATISTICS 5",
    "ALTER VIEW v ALTER a SET DEFAULT 'x'",
    "ALTER VIEW v SET (security_barrier)",
    "REFRESH MATERIALIZED VIEW m WITH NO DATA",
    "ALTER SEQUENCE s OWNED BY t.b",
    "ALTER SEQUENCE s MAXVALUE 32767",
    "ALTER DOMAIN d RENAME CONSTRAINT d_check TO filled",
    "ALTER TYPE pair ALTER ATTRIBUTE a TYPE text COLLATE \"C\"",
    "CREATE OR REPLACE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = 1)",
    "ALTER OPERATOR === (int, int) SET (RESTRICT = eqsel)",
    "ALTER STATISTICS st SET STATISTICS 5",
    "ALTER PUBLICATION pub SET (publish = 'insert')",
    "ALTER PUBLICATION pub ADD TABLE p1",
    "ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR word WITH english_stem",
    "COMMENT ON COLUMN t.a IS 'x'",
    "GRANT SELECT (a) ON t TO pg_monitor",
    "REVOKE ALL ON FUNCTION f FROM PUBLIC, CURRENT_USER",
    "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_monitor",
};

using PostgresDefinitions = PostgresShop;

TEST_F(PostgresDefinitions, ADryRunAndADiffShowEveryChange) {
  const PostgresDatabase twin(*this, "twin");
  database.sql(kDefinitionsToChange);
  twin.sql(kDefinitionsToChange);
  std::string to_catch_up;
  for (const char* change : kChangesOfDefinitions) {
    const ResourceChanges foreseen =
        must(it().write("", change, {.dry_run = true})).changes.value_or(ResourceChanges());
    EXPECT_THAT(foreseen.database.objects, Not(IsEmpty())) << change;
    twin.sql(std::exchange(to_catch_up, change));
    database.sql(change);
    EXPECT_FALSE(must(it().diff(twin.location())).no_change) << change;
  }
  twin.sql(to_catch_up);
  // They have other names and owners.
  EXPECT_THAT(must(it().diff(twin.location())).changes.database.objects, IsEmpty());
}

TEST_F(PostgresDefinitions, ADiffNamesTheLargeObjects) {
  const PostgresDatabase twin(*this, "twin");
  database.sql("SELECT lo_create(7), lo_create(8)");
  twin.sql("SELECT lo_create(7), lo_create(8)");
  EXPECT_TRUE(must(it().diff(twin.location())).no_change);
  twin.sql(
      "SELECT lo_unlink(8); GRANT SELECT ON LARGE OBJECT 7 TO PUBLIC;"
      "COMMENT ON LARGE OBJECT 7 IS 'a contract'");
  std::vector<std::string> lines;
  for (const ObjectChange& each : must(it().diff(twin.location())).changes.database.objects) {
    lines.push_back(each.type + " " + each.name + ": " + each.after);
  }
  EXPECT_THAT(lines, ElementsAre("comment on large object 7: a contract",
                                 HasSubstr("privileges on large object 7: GRANT SELECT TO PUBLIC"),
                                 "list of large objects: LARGE OBJECT 7"));
}

TEST_F(PostgresDefinitions, NoSecretIsShown) {
  database.admin(
      "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;"
      "GRANT USAGE ON FOREIGN SERVER s TO :it;"
      "CREATE USER MAPPING FOR :it SERVER s OPTIONS (user 'ann', password 'hunter2');"
      "ALTER DATABASE :it SET app.jwt_secret = hunter2");
  const PostgresDatabase empty(*this, "empty");
  EXPECT_THAT(sh("agents resource diff shop/db --json '" + empty.location() + "'"),
              AllOf(HasSubstr("'ann'"), HasSubstr("app.jwt_secret"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace agents::test
