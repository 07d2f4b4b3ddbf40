// A rollback makes the smallest change that reaches the checkpoint.

#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

constexpr const char* kFamily = R"sql(
  CREATE TABLE parent (id int PRIMARY KEY, email text NOT NULL UNIQUE CHECK (email LIKE '%@%'),
                       place int NOT NULL UNIQUE CHECK (place > 0), note text);
  CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE, n int);
  CREATE TABLE strict (parent int REFERENCES parent ON DELETE RESTRICT);
  INSERT INTO parent SELECT n, n || '@x', n FROM generate_series(1, 6) n;
  INSERT INTO child SELECT n, n, 0 FROM generate_series(1, 5) n; INSERT INTO strict VALUES (1), (2);)sql";

class PostgresInPlace : public PostgresShop {
 protected:
  // The query's answer must stay as the change has left it.
  void expect_rollback_keeps(const std::string& change, const std::string& query) const {
    SCOPED_TRACE(change);
    database.sql(change);
    const std::string answer = database.sql(query);
    ASSERT_NE(database.dump(), original);
    EXPECT_THAT(must(workspace().rollback(id)).warnings, Not(Contains(HasSubstr("rebuil"))));
    EXPECT_EQ(database.dump(), original);
    EXPECT_EQ(database.sql(query), answer);
  }
};

// No key is added again, and no cascade or repair touches the last child.
constexpr const char* kKeysAndAChild = R"sql(
  SELECT oid, xmin FROM pg_constraint WHERE contype = 'f' ORDER BY 1;
  SELECT ctid, xmin FROM child WHERE id = 2)sql";

TEST_F(PostgresInPlace, RowsReturnWhileTheirForeignKeysStay) {
  start_from(kFamily);
  for (const char* change :
       {"UPDATE parent SET note = 'x'", "DELETE FROM parent WHERE id > 2",
        "INSERT INTO parent VALUES (9, '9@x', 9); INSERT INTO child VALUES (9, 9)",
        // The child has to move from a parent that goes to one that returns, with the same address.
        ("UPDATE child SET parent = NULL WHERE id = 3; DELETE FROM parent WHERE id = 3;"
         "INSERT INTO parent VALUES (30, '3@x', 3); UPDATE child SET parent = 30 WHERE id = 3"),
        "UPDATE parent SET place = place + 10; UPDATE parent SET place = 17 - place",
        "UPDATE parent SET email = id || '@y'; UPDATE parent SET email = 7 - id || '@x'"}) {
    expect_rollback_keeps(change, kKeysAndAChild);
  }
}

TEST_F(PostgresInPlace, TablesThatReferToEachOtherReturnTogether) {
  start_from(
      R"sql(CREATE TABLE a (id int PRIMARY KEY, b int NOT NULL, up int REFERENCES a ON DELETE CASCADE);
    CREATE TABLE b (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, a int NOT NULL REFERENCES a);
    INSERT INTO a VALUES (1, 1, 2), (2, 1, 1); INSERT INTO b (a) VALUES (1);
    ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b)sql");
  for (const char* change :
       {"TRUNCATE a, b", "UPDATE a SET up = NULL; DELETE FROM a WHERE id = 2"}) {
    expect_rollback_keeps(change,
                          "SELECT oid, xmin FROM pg_constraint WHERE contype = 'f' ORDER BY 1");
  }
}

TEST_F(PostgresInPlace, AnUpdatedRowGetsAnUpdateOfItsChangedColumns) {
  start_from(std::string(kFamily) + R"sql(CREATE TABLE keyless AS SELECT 1 AS a, 2 AS b;
    REVOKE INSERT, UPDATE ON parent, keyless FROM CURRENT_USER;
    GRANT UPDATE (note) ON parent TO CURRENT_USER; GRANT UPDATE (b) ON keyless TO CURRENT_USER)sql");
  expect_rollback_keeps("UPDATE parent SET note = 'x' WHERE id < 3; UPDATE keyless SET b = 3",
                        kKeysAndAChild);
}

TEST_F(PostgresInPlace, MoreChangesThanOneStatementHoldsReturn) {
  start_from(R"sql(CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t, body text);
    INSERT INTO t SELECT n, n, repeat(n || E'"\\', 2000) FROM generate_series(1, 1500) n)sql");
  expect_rollback_keeps("UPDATE t SET body = NULL, up = NULL; DELETE FROM t WHERE id % 7 = 0",
                        "SELECT oid FROM pg_constraint WHERE contype = 'f'");
}

TEST_F(PostgresInPlace, UsersFunctionsRunUnderTheUsersSettings) {
  database.sql(
      "ALTER ROLE :it SET TimeZone = 'Asia/Tokyo'; ALTER DATABASE :it SET DateStyle = German");
  start_from(R"sql(CREATE FUNCTION day(timestamptz) RETURNS text IMMUTABLE RETURN $1::date::text;
    CREATE TABLE t (id int PRIMARY KEY, at timestamptz, day text GENERATED ALWAYS AS (day(at)) STORED);
    CREATE INDEX by_day ON t (day(at));
    INSERT INTO t VALUES (1, '2020-01-02 20:00+00'), (2, '2020-01-02 21:00+00'))sql");
  for (const char* change :
       {"UPDATE t SET at = now()", "DELETE FROM t", "DROP INDEX by_day", "DROP TABLE t"}) {
    database.sql(change);
    expect_exact_rollback();
    EXPECT_EQ(
        database.sql("SET enable_seqscan = off; SELECT day FROM t WHERE day(at) = '03.01.2020'"),
        "03.01.2020\n03.01.2020\n")
        << change;
  }
}

TEST_F(PostgresInPlace, DefinitionsAreAlteredBack) {
  start_from(std::string(kFamily) + R"sql(CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE SCHEMA s;
    CREATE TABLE t (id serial PRIMARY KEY, name varchar(20) NOT NULL DEFAULT 'x', mood mood DEFAULT 'sad',
                    n int CONSTRAINT small CHECK (n < 9), last text) WITH (fillfactor = 80);
    CREATE VIEW v AS SELECT id, mood FROM t; CREATE INDEX by_n ON t (n); ALTER TABLE t ALTER n SET STATISTICS 7;
    INSERT INTO t (n, last) VALUES (1, 'a'), (2, NULL);
    CREATE TABLE parts (k int, x int) PARTITION BY LIST (k); CREATE TABLE part PARTITION OF parts DEFAULT;
    INSERT INTO parts VALUES (1, 1))sql");
  for (const char* change :
       {"ALTER TABLE t ALTER name SET DEFAULT 'y', ALTER n SET DEFAULT 1, ALTER mood DROP DEFAULT",
        "ALTER TABLE t ADD more serial UNIQUE, ADD other int REFERENCES parent",
        "ALTER TABLE t RENAME mood TO humour",
        "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME n TO m; ALTER TABLE u SET SCHEMA s",
        "ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old INCLUDING ALL)",
        "ALTER TABLE t RENAME TO u; ALTER TABLE child RENAME TO t; ALTER TABLE u RENAME TO child",
        "ALTER TABLE t ALTER name DROP NOT NULL, ALTER n SET NOT NULL; UPDATE t SET name = NULL",
        "ALTER TABLE t DROP CONSTRAINT small, ADD CHECK (n > 5) NOT VALID; UPDATE t SET n = 10",
        "ALTER TABLE t DROP last",
        "ALTER TABLE t ALTER name TYPE varchar(10)",
        ("ALTER TABLE t SET (fillfactor = 50, autovacuum_enabled = off), ALTER n SET STATISTICS 9,"
         "ALTER n SET (n_distinct = 2), ALTER name SET STORAGE EXTERNAL, REPLICA IDENTITY FULL"),
        ("ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY p ON t "
         "USING (false)"),
        "COMMENT ON COLUMN t.n IS 'x'; GRANT ALL ON t TO PUBLIC; ALTER INDEX by_n RENAME TO other",
        ("CREATE TRIGGER g BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION "
         "suppress_redundant_updates_trigger()"),
        "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'; ALTER TYPE mood RENAME TO feeling",
        "ALTER SEQUENCE t_id_seq INCREMENT 5 CYCLE",
        "ALTER SCHEMA public RENAME TO private",
        "ALTER TABLE parts ADD y int DEFAULT 1, ALTER x SET NOT NULL, ADD CHECK (x > 0)",
        "ALTER TABLE parts RENAME TO pieces; ALTER TABLE pieces RENAME x TO z",
        "ALTER TABLE parts DROP x"}) {
    const std::string ids = database.sql(
        "SELECT string_agg(oid::text, ',') FROM pg_class WHERE relname IN ('t', 'child', 'part', "
        "'v', 'by_n')");
    expect_rollback_keeps(
        change, "SELECT oid, relfilenode FROM pg_class WHERE oid IN (" + ids + ") ORDER BY 1");
  }
}

TEST_F(PostgresInPlace, OnlyTheTableThatCannotBeAlteredIsRebuiltAndThenAnalyzed) {
  start_from(
      R"sql(CREATE TABLE a AS SELECT 1 AS x, 2 AS y; CREATE TABLE b AS TABLE a; CREATE TABLE c AS TABLE a)sql");
  database.sql(R"sql(ALTER TABLE a DROP x; ALTER TABLE b ALTER x TYPE text USING 'no number';
                     ALTER TABLE c ALTER x SET DEFAULT 1)sql");
  const std::string changed = database.dump();
  const auto names_both =
      ElementsAre(AllOf(HasSubstr("a rebuild"), testing::EndsWith("for 'a', 'b'")));
  EXPECT_THAT(must(workspace().rollback(id, {.dry_run = true})).warnings, names_both);
  EXPECT_EQ(database.dump(), changed);
  EXPECT_THAT(must(workspace().rollback(id)).warnings, names_both);
  EXPECT_EQ(database.dump(), original);
  EXPECT_EQ(database.sql(
                "SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = 'public' ORDER BY 1"),
            "a\nb\n");
}

TEST_F(PostgresInPlace, SaysWhenPreparedStatementsWillBreak) {
  start_from(
      "CREATE TYPE e AS ENUM ('a'); CREATE TABLE t (x e, y int); INSERT INTO t VALUES ('a', 1)");
  OtherConnection app(*this, database);
  const auto breaks = Contains(HasSubstr("prepared statements"));
  for (const auto& [change, does_break] : {std::pair{"ALTER TABLE t ALTER y SET DEFAULT 1", false},
                                           {"ALTER TABLE t ADD z int", true},
                                           {"ALTER TYPE e ADD VALUE 'b'", true}}) {
    SCOPED_TRACE(change);
    database.sql(change);
    app.run("DEALLOCATE ALL; PREPARE q AS TABLE t; EXECUTE q;");
    EXPECT_EQ(testing::Value(must(workspace().rollback(id)).warnings, breaks), does_break);
    EXPECT_EQ(app.run("EXECUTE q;") != "a|1\n", does_break);
  }
}

}  // namespace
}  // namespace agents::test
