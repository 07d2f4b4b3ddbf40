#include "engines/postgres/shop.hpp"
#include "engines/postgres/sql/driver.hpp"
#include "sql/executor.hpp"

namespace agents::test {
namespace {

class PostgresSql : public PostgresShop {
 protected:
  void SetUp() override {
    enrol();
    start_from(
        "CREATE TABLE pets (id serial PRIMARY KEY, age int); INSERT INTO pets (age) VALUES (3)");
  }
};

TEST_F(PostgresSql, LoadsWhatPgDumpWroteAsAnEditorSavedIt) {
  const PostgresDatabase source(*this, "source");
  source.sql(
      R"sql(CREATE TABLE t (x text); INSERT INTO t VALUES (E'it''s;\n\\.'), (NULL), ('$a$ --');
    CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
    CREATE RULE r AS ON UPDATE TO t DO (NOTIFY a; NOTIFY b))sql");
  const std::string dump =
      "pg_dump --no-owner -T 'pets*' " + PostgresDatabase::flags("admin") + " ";
  sh(R"((printf '\xef\xbb\xbf'; )" + dump + source.name() +
     " | sed 's/$/\\r/') | agents resource write shop/db");
  const std::string filter = " | grep -v 'restrict '";
  EXPECT_EQ(sh(dump + database.name() + filter), sh(dump + source.name() + filter));
  EXPECT_THAT(it().write("", "SELECT 1;\n\\connect other\n"),
              fails_with(kUnsupported, "line 2: the client command '\\connect'"));
}

TEST_F(PostgresSql, SplitsAsPsqlDoes) {
  EXPECT_EQ(
      must(it().write("", "DO $x$ BEGIN PERFORM 1; PERFORM 2; END $x$; SELECT ';'")).statements, 2);
  EXPECT_EQ(must(it().write("", R"(SELECT E'\';', '\'; COPY pets TO STDOUT)")).statements, 2);
  EXPECT_EQ(must(it().write("", "COPY pets (age) FROM stdin;\n1\n2\n\\.\nDELETE FROM pets"))
                .rows_affected,
            5);
  EXPECT_THAT(it().write("", "\nCOPY pets (age) FROM stdin;\nold\n"),
              fails_with(kEngine, "line 2"));
}

TEST_F(PostgresSql, RunsWhatCannotRunInATransactionAndSaysWhatStays) {
  must(
      it().write("", "VACUUM; UPDATE pets SET age = 4; CREATE INDEX CONCURRENTLY a ON pets (age)"));
  EXPECT_THAT(
      it().write("", "CREATE INDEX CONCURRENTLY b ON pets (age);\nSELECT 1 / 0"),
      AllOf(fails_with(kEngine, "applied up to line 1"), fails_with(kEngine, "agents rollback")));
  EXPECT_THAT(it().write("", "DELETE FROM pets; PREPARE TRANSACTION 'x'"),
              fails_with(kUnsupported));
  EXPECT_EQ(database.sql(
                "SELECT age FROM pets; SELECT count(*) FROM pg_indexes WHERE tablename = 'pets'"),
            "4\n3\n");
}

TEST_F(PostgresSql, AScriptsCommitEndsWhatARealOneWould) {
  must(it().write("", R"sql(CREATE SCHEMA s; CREATE TABLE s.pets AS SELECT 1 AS id;
    CREATE TABLE toys (pet int REFERENCES pets DEFERRABLE INITIALLY DEFERRED);
    BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; SET LOCAL search_path = s;
    INSERT INTO public.toys VALUES (7); INSERT INTO public.pets VALUES (7); COMMIT;
    BEGIN; ALTER TABLE toys ADD level text; SELECT set_config('search_path', 's', true); COMMIT;
    INSERT INTO toys VALUES (8); INSERT INTO pets VALUES (8); CREATE INDEX ON toys (pet);
    BEGIN READ ONLY; COMMIT; DELETE FROM pets WHERE id = 1;
    UPDATE toys SET level = current_setting('transaction_isolation'))sql"));
  EXPECT_EQ(database.sql("SELECT id FROM pets; TABLE s.pets; SELECT DISTINCT level FROM toys"),
            "7\n8\n1\nserializable\n");
  EXPECT_THAT(it().write("", "BEGIN READ ONLY; DELETE FROM toys; COMMIT"), fails_with(kReadOnly));
}

TEST_F(PostgresSql, ADumpIsReadInTheEncodingThatItNames) {
  const std::string start = "SET client_encoding = 'LATIN1';\nCOMMENT ON TABLE pets IS ";
  must(it().write("", start + "'\xe9'"));
  EXPECT_THAT(it().write("", start + "'\u00fc'"), fails_with(kAmbiguous, "reads as UTF-8"));
  EXPECT_EQ(database.sql("SELECT obj_description('pets'::regclass)"), "é\n");
  must(it().write("", "\xef\xbb\xbf" + start + "'\u00fc'"));
  EXPECT_EQ(database.sql("SELECT obj_description('pets'::regclass)"), "ü\n");
}

TEST_F(PostgresSql, EvenASuperusersQueryCannotWrite) {
  log_in_as_superuser();
  const std::string file = server_variable("AGENTS_TEST_PG_SOCKET") + "/" + database.name();
  database.sql("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM pets'");
  original = database.dump();
  for (const std::string& sql : std::vector<std::string>{
           "SELECT wipe()", "SELECT nextval('pets_id_seq')", "SELECT * INTO copied FROM pets",
           "EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1", "SELECT lo_create(0)",
           "SELECT set_config('transaction_read_only', NULL, true), setval('pets_id_seq', 9)",
           "COPY pets TO '" + file + "'", "DO 'BEGIN END'", "SET ROLE NONE",
           "SELECT pg_reload_conf()"}) {
    EXPECT_THAT(it().query(sql), fails_with(kReadOnly)) << sql;
  }
  EXPECT_EQ(database.dump(), original);
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(PostgresSql, TheDocumentedReaderCanQueryButNotWrite) {
  const std::string reader = database.name() + "_reader";
  database.admin("CREATE ROLE " + reader +
                 " LOGIN PASSWORD 'hunter2'; GRANT CONNECT ON DATABASE :it TO " + reader +
                 "; GRANT USAGE ON SCHEMA public TO " + reader +
                 "; GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + reader);
  sh("agents resource add postgres shop/db --update --password hunter2 --user " + reader);
  EXPECT_THAT(must(it().query("TABLE pets")).rows, SizeIs(1));
  EXPECT_THAT(it().write("", "DELETE FROM pets", {.checkpoint = false}),
              fails_with(kPermissionDenied));
  EXPECT_EQ(database.sql("SELECT count(*) FROM pets"), "1\n");

  EXPECT_FALSE(must(workspace().doctor("shop")).at(0).restorable);
  const std::string saved = checkpoint("shop");
  database.sql("DELETE FROM pets");
  EXPECT_THAT(workspace().rollback(saved), fails_with(kPermissionDenied, "may not write 'pets'"));
}

TEST_F(PostgresSql, QueriesOfAnyKindRun) {
  for (const char* sql :
       {"SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY age) FROM pets",
        "EXPLAIN ANALYZE SELECT 1", "EXPLAIN DELETE FROM pets", "SHOW server_version",
        "(VALUES (1))", "/* a /* b */ */ SELECT 'set_config('"}) {
    EXPECT_THAT(must(it().query(sql)).rows, Not(IsEmpty())) << sql;
  }
  database.sql(R"(CREATE SCHEMA "o'ther"; CREATE TABLE "o'ther".pets ())");
  EXPECT_THAT(must(it().query("SELECT 1 FROM pets", {.schema = "o'ther"})).rows, IsEmpty());
}

TEST_F(PostgresSql, ValuesAreExact) {
  database.sql(
      "CREATE TYPE mood AS ENUM ('ok'); ALTER DATABASE :it SET bytea_output = escape;"
      "ALTER DATABASE :it SET extra_float_digits = -5");
  put("q", R"sql(SELECT '{"n": 9223372036854775001}'::jsonb, 0.1::float8 + 0.2, 1.50, 'NaN'::float8,
    '-Infinity'::real, B'101', 1234.5::money, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid,
    '\xc328ff00'::bytea, true, timestamp '2025-03-09 14:05', 'ok'::mood, '', NULL)sql");
  EXPECT_THAT(
      sh("agents resource query shop/db \"$(cat q)\" --format json"),
      AllOf(HasSubstr(R"([["{\"n\": 9223372036854775001}",0.30000000000000004,"1.50","NaN",)"
                      R"("-Infinity","101","$1,234.50","a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",)"
                      R"("0xc328ff00",true,"2025-03-09 14:05:00","ok","",null]])"),
            HasSubstr(R"("timestamp without time zone","mood","text")")));
}

TEST_F(PostgresSql, DescribesEverySchema) {
  database.sql(every_kind_of_object());
  EXPECT_THAT(must(it().list_children("")), AllOf(Contains("moods"), Contains("sales.orders")));
  const TableInfo people = must(it().describe("public.people")).at(0);
  EXPECT_TRUE(people.columns.at(0).auto_increment);
  EXPECT_EQ(people.columns.at(2).type, "mood");
  EXPECT_TRUE(people.columns.at(5).generated);
  EXPECT_THAT(people.indexes.at(0).columns, ElementsAre("lower(name::text)", "age"));
  EXPECT_EQ(people.indexes.at(0).filter, "age::integer > 17");
  EXPECT_EQ(people.triggers.at(0).event, "INSERT OR UPDATE OR DELETE");
  const TableInfo refunds = must(it().describe("sales.refunds")).at(0);
  ASSERT_THAT(refunds.foreign_keys, SizeIs(1));
  EXPECT_EQ(refunds.foreign_keys[0].referenced_table, "sales.orders");
  EXPECT_THAT(refunds.foreign_keys[0].columns, ElementsAre("id", "day"));
}

TEST_F(PostgresSql, ReadGivesDdlThatLoadsAndNoSecret) {
  database.sql(every_kind_of_object());
  const std::string ddl = must(it().read("")).data;
  EXPECT_THAT(ddl, AllOf(StartsWith("-- PostgreSQL 1"), Not(HasSubstr(PostgresDatabase::kPassword)),
                         HasSubstr("WHERE age::integer > 17;"), HasSubstr("CREATE TRIGGER noted")));
  const PostgresDatabase copy(*this, "copy");
  copy.sql("CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric);" + ddl);
  EXPECT_EQ(copy.sql("\\d sales.orders_old\n\\d teams"),
            database.sql("\\d sales.orders_old\n\\d teams"));
}

TEST_F(PostgresSql, ADeleteTakesNothingElseAlong) {
  database.sql("CREATE VIEW old AS TABLE pets");
  EXPECT_THAT(it().remove("pets"), fails_with(kEngine, "view old depends on table pets"));
  EXPECT_TRUE(must(it().remove("old")).existed);
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresSql, ASandboxMovesNoSequenceAndStaysInside) {
  log_in_as_superuser();
  auto sandbox = must(it().create_sandbox());
  must(sandbox->write("", "INSERT INTO pets (age) VALUES (1); SELECT setval('pets_id_seq', 90)"));
  EXPECT_THAT(must(sandbox->query("SELECT * FROM pets WHERE id = 2")).rows, SizeIs(1));
  EXPECT_THAT(sandbox->query("SELECT nextval('pets_id_seq')"), fails_with(kReadOnly));
  EXPECT_THAT(sandbox->write("", "COPY pets TO PROGRAM 'true'"), fails_with(kPermissionDenied));
  EXPECT_THAT(sandbox->write("", "DO 'BEGIN COMMIT; END'"), fails_with(kEngine));
  EXPECT_THAT(sandbox->write("", "VACUUM"), fails_with(kInvalidArgument));
  must(sandbox->write("", "DROP TABLE pets"));
  sandbox.reset();
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresSql, ReconnectsUnlessATransactionWasOpen) {
  const auto connection = must(engines::postgres::driver().connect(
      {.settings = settings_of(database)}, sql::Access::kWrite, {}));
  const auto end_connections = [&] {
    database.admin(
        "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = :'it'");
  };
  end_connections();
  EXPECT_THAT(must(connection->table_names()), ElementsAre("pets"));
  must(connection->begin());
  const auto sandbox = must(it().create_sandbox());
  end_connections();
  EXPECT_THAT(sql::run_statement(*connection, "DELETE FROM pets"),
              fails_with(kIo, "transaction was rolled back"));
  EXPECT_FALSE(sandbox->write("", "DELETE FROM pets").has_value());
  EXPECT_FALSE(sandbox->write("", "DELETE FROM pets").has_value());
  EXPECT_EQ(database.dump(), original);
}

TEST_F(PostgresSql, AStatementEndsAtTheResourcesTimeout) {
  sh("agents resource add postgres shop/db --update --statement-timeout 1");
  EXPECT_THAT(it().write("", "DELETE FROM pets; SELECT pg_sleep(100)"),
              fails_with(kTimeout, "--statement-timeout"));
  EXPECT_EQ(database.dump(), original);
}

}  // namespace
}  // namespace agents::test
