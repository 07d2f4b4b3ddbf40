#include <fmt/core.h>

#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

using testing::IsSupersetOf;

const WriteOptions as_dry_run{.dry_run = true};

// The login cannot clone, so whatever succeeds here was tried in a transaction.
class PostgresDryRun : public PostgresShop {
 protected:
  void SetUp() override {
    enrol();
    database.admin("ALTER ROLE :it NOCREATEDB");
  }

  static std::vector<std::string> rows_in(const ResourceChanges& changes) {
    std::vector<std::string> lines;
    lines.reserve(changes.database.tables.size());
    for (const TableChange& table : changes.database.tables) {
      lines.push_back(
          fmt::format("{} +{} -{} ~{}", table.name, table.inserted, table.deleted, table.updated));
    }
    for (const ObjectChange& object : changes.database.objects) {
      if (object.type == "sequence") lines.push_back(object.name + " " + object.after);
    }
    return lines;
  }

  [[nodiscard]] ResourceChanges dry(const std::string& script) const {
    const std::string before = database.dump();
    ResourceChanges changes =
        must(it().write("", script, as_dry_run)).changes.value_or(ResourceChanges());
    EXPECT_EQ(database.dump(), before) << script;
    return changes;
  }

  void expect_needs_clone(const std::string& script) const {
    const std::string before = database.dump();
    EXPECT_THAT(it().write("", script, as_dry_run), fails_with(kPermissionDenied, "CREATEDB"))
        << script;
    EXPECT_EQ(database.dump(), before);
  }
};

TEST_F(PostgresDryRun, ShowsTheRowsThatTheWriteThenChanges) {
  start_from(every_kind_of_object());
  for (const char* script : {
           "DELETE FROM people WHERE id = 2",
           "INSERT INTO people (name) VALUES ('Di'); SELECT setval('sales.invoice_numbers', 900)",
           "BEGIN; INSERT INTO teams (lead) VALUES (1); ROLLBACK; UPDATE secrets SET body = 'x'",
           "SET search_path = sales; SET extra_float_digits = -3; SET ROLE NONE;"
           "UPDATE orders SET day = '2001-01-01' WHERE total = 20; UPDATE public.oddities SET m = "
           "1",
           "ALTER TYPE mood RENAME VALUE 'glad' TO 'happy'",
           "TRUNCATE animals; REFRESH MATERIALIZED VIEW moods",
           "ALTER SCHEMA sales RENAME TO trade; ALTER TABLE birds ADD song text DEFAULT 'hoo';"
           "DROP TABLE secrets; CREATE TABLE fresh AS SELECT 1 AS x",
       }) {
    const std::vector<std::string> foreseen = rows_in(dry(script));
    EXPECT_THAT(foreseen, Not(IsEmpty())) << script;
    EXPECT_EQ(foreseen, rows_in(changes_since(must(it().write("", script)).checkpoint_id)))
        << script;
  }
}

TEST_F(PostgresDryRun, ShowsTheLargeObjectsThatTheWriteThenChanges) {
  for (const char* script :
       {"SELECT lo_from_bytea(7, 'old'), lo_create(8)", "BEGIN; SELECT lo_put(7, 0, 'new'); COMMIT",
        "COMMENT ON LARGE OBJECT 7 IS 'a contract'", "GRANT SELECT ON LARGE OBJECT 7 TO PUBLIC",
        "SELECT lo_unlink(8)", "SELECT lo_unlink(7)"}) {
    const std::vector<std::string> foreseen = rows_in(dry(script));
    EXPECT_THAT(foreseen, Contains(HasSubstr("pg_largeobject"))) << script;
    EXPECT_EQ(foreseen, rows_in(changes_since(must(it().write("", script)).checkpoint_id)))
        << script;
  }
}

TEST_F(PostgresDryRun, ShowsDefinitionsThatPgDumpCouldNotSee) {
  start_from(every_kind_of_object());
  std::vector<std::string> lines;
  for (const ObjectChange& object : dry(R"(
    ALTER TABLE birds ADD song text; DROP INDEX people_by_name; COMMENT ON TABLE audit IS 'x';
    GRANT SELECT ON audit TO pg_monitor; ALTER POLICY own ON secrets USING (true);
    ALTER TABLE people DISABLE TRIGGER noted; DROP RULE keep ON audit; DROP AGGREGATE product(numeric) CASCADE;
    ALTER SEQUENCE teams_id_seq CYCLE; CREATE COLLATION plain FROM "C")")
                                        .database.objects) {
    lines.push_back(fmt::format("{} {} {}", to_string(object.kind), object.type, object.name));
  }
  EXPECT_THAT(lines,
              testing::UnorderedElementsAre(
                  "modified table birds", "removed index people_by_name",
                  "added comment on table public.audit", "added privileges on table public.audit",
                  "modified policy secrets own", "added options of trigger noted on public.people",
                  "removed rule audit keep", "removed view sales.totals",
                  "removed aggregate public.product(numeric)",
                  "added options of sequence public.teams_id_seq", "added collation public.plain"));
  EXPECT_THAT(dry("ALTER TABLE audit ALTER what SET STATISTICS -1").notes, SizeIs(1));
}

TEST_F(PostgresDryRun, RunsWhatWaitsForTheCommitAndFailsAsTheWriteDoes) {
  database.sql(R"(
    CREATE TABLE audit (id serial PRIMARY KEY);
    CREATE TABLE t (x int REFERENCES audit DEFERRABLE INITIALLY DEFERRED);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO audit DEFAULT VALUES; RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW
      EXECUTE FUNCTION note())");
  EXPECT_THAT(rows_in(dry("INSERT INTO t VALUES (NULL)")),
              ElementsAre("audit +1 -0 ~0", "t +1 -0 ~0", "audit_id_seq 1"));
  for (const char* script :
       {"INSERT INTO t VALUES (7)", "DELETE FROM t;\nSELECT nothing", "COMMIT"}) {
    const auto foreseen = it().write("", script, as_dry_run);
    const auto real = it().write("", script, {.checkpoint = false});
    ASSERT_FALSE(foreseen || real) << script;
    EXPECT_EQ(describe(foreseen.error()), describe(real.error()));
  }
}

TEST_F(PostgresDryRun, ShowsNothingOfOthersWorkSinceTheLastCheckpoint) {
  start_from("CREATE TABLE t (x int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 9000)");
  database.sql("UPDATE t SET x = -x WHERE x % 1000 = 0");
  OtherConnection application(*this, database);
  application.run("BEGIN; DELETE FROM t WHERE x = 1;");
  EXPECT_THAT(rows_in(dry("DELETE FROM t WHERE x IN (2, -5000)")), ElementsAre("t +0 -2 ~0"));
}

TEST_F(PostgresDryRun, LeavesThePlannersStatisticsAlone) {
  database.sql(R"(
    CREATE TABLE t (x int, y varchar(9)) WITH (autovacuum_enabled = off); CREATE INDEX i ON t (y);
    CREATE TABLE p (x int) PARTITION BY LIST (x);
    CREATE TABLE p1 PARTITION OF p DEFAULT WITH (autovacuum_enabled = off);
    INSERT INTO t SELECT generate_series(1, 50); INSERT INTO p SELECT x FROM t; ANALYZE t, p;
    CREATE FUNCTION build(name text) RETURNS void LANGUAGE plpgsql
      AS $$ BEGIN EXECUTE format('CREATE INDEX ON %I (x)', name); END $$;
    CREATE FUNCTION tidy() RETURNS void LANGUAGE sql AS 'ANALYZE t')");
  const auto statistics = [&] {
    return database.sql(R"(
      SELECT relname, reltuples, relpages, relhasindex, pg_stat_get_analyze_count(oid)
      FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1)");
  };
  const std::string before = statistics();
  const std::string empty = "DELETE FROM t; DELETE FROM p;";
  for (const char* script :
       {"ANALYZE", "ANALYZE (VERBOSE) t (x, y), public.p", "CREATE INDEX ON t (x)",
        "REINDEX INDEX i", "CREATE INDEX ON p (x)", "ALTER TABLE t ADD UNIQUE (x)",
        "ALTER TABLE t ALTER y TYPE text", "CLUSTER t USING i", "TRUNCATE t",
        "DO 'BEGIN CREATE INDEX ON p1 (x); END'", "SELECT build('t')",
        "DO $$ DECLARE s text = 'CREATE INDEX ON p' || 1 || '(x)'; BEGIN EXECUTE s; END $$",
        "BEGIN; CREATE INDEX ON t (x); ROLLBACK; CREATE INDEX ON t (x)"}) {
    EXPECT_THAT(must(it().write("", empty + script, as_dry_run))
                    .changes.value_or(ResourceChanges())
                    .database.tables,
                SizeIs(2));
    must(must(it().create_sandbox())->write("", empty + script));
    ASSERT_EQ(statistics(), before) << script;
  }
  for (const char* script : {"DO 'BEGIN ANALYZE t; END'", "SELECT tidy()",
                             "DO $$ DECLARE s text = 'ANALYZE ' || 't'; BEGIN EXECUTE s; END $$"}) {
    expect_needs_clone(empty + script);
    EXPECT_THAT(must(it().create_sandbox())->write("", empty + script),
                fails_with(kInvalidArgument, "ANALYZE"));
  }
  EXPECT_EQ(statistics(), before);
  for (const char* script : {"ANALYZE nothing", "ANALYZE t (z)", "ANALYZE t p"}) {
    EXPECT_THAT(it().write("", script, as_dry_run), fails_with(kEngine)) << script;
  }
}

TEST_F(PostgresDryRun, NeedsACloneWhereATransactionCouldLeaveATrace) {
  database.sql("CREATE TABLE t (id serial)");
  expect_needs_clone("CREATE INDEX CONCURRENTLY ON t (id)");
  database.admin(R"(
    CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO public.t DEFAULT VALUES; END';
    CREATE EVENT TRIGGER noted ON ddl_command_start EXECUTE FUNCTION note())");
  expect_needs_clone("ALTER TABLE t ADD x int");
  expect_needs_clone("INSERT INTO t DEFAULT VALUES");
  database.admin("DROP EVENT TRIGGER noted; CREATE SEQUENCE s; GRANT ALL ON s TO :it");
  expect_needs_clone("SELECT nextval('s')");
  database.admin("ALTER ROLE :it CREATEDB");
  EXPECT_THAT(rows_in(dry("SELECT nextval('s')")), IsSupersetOf({"s 1"}));
}

}  // namespace
}  // namespace agents::test
