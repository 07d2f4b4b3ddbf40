#include <fmt/core.h>

#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

class PostgresScript : public PostgresShop {
 protected:
  static constexpr const char* kStart = R"(
    CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id serial, m mood, note text);
    CREATE TABLE parts (x int) PARTITION BY LIST (x); CREATE INDEX by_x ON parts (x);
    CREATE TABLE one PARTITION OF parts FOR VALUES IN (1);
    CREATE PROCEDURE batch() LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO t (note) VALUES ('kept'); COMMIT; INSERT INTO t (note) VALUES ('lost'); ROLLBACK;
    END $$;
    CREATE PROCEDURE nightly() LANGUAGE plpgsql AS 'BEGIN CALL batch(); END';
    CREATE PROCEDURE plain() LANGUAGE sql AS 'INSERT INTO t DEFAULT VALUES';)";

  void SetUp() override {
    enrol();
    database.sql(kStart);
  }

  [[nodiscard]] Result<WriteResult> write(const std::string& script) const {
    return it().write("", script, {.checkpoint = false});
  }

  // The judge is psql, on a twin.
  void expect_as_psql(const std::string& script) const {
    twin.sql(script);
    must(write(script));
    const auto dump = [&](const PostgresDatabase& of) {
      return sh(fmt::format("pg_dump --no-owner {} {} | grep -v 'restrict '",
                            PostgresDatabase::flags("admin"), of.name()));
    };
    EXPECT_EQ(dump(database), dump(twin)) << script;
  }

  PostgresDatabase twin{*this, "twin"};
};

TEST_F(PostgresScript, CommitsWhereAStatementNeedsThat) {
  twin.sql(kStart);
  expect_as_psql(R"(INSERT INTO t DEFAULT VALUES;
    BEGIN; ALTER TYPE mood ADD VALUE 'glad'; COMMIT; BEGIN; INSERT INTO t (m) VALUES ('glad'); COMMIT;
    DO $$ BEGIN ALTER TYPE mood ADD VALUE IF NOT EXISTS 'sad' BEFORE 'ok'; END $$;
    ALTER TABLE t ALTER m SET DEFAULT 'sad';)");
  expect_as_psql(R"(INSERT INTO t DEFAULT VALUES; CALL nightly(); SET search_path = pg_catalog;
    DO $$ BEGIN INSERT INTO public.t DEFAULT VALUES; COMMIT; END $$;
    CREATE PROCEDURE public.fresh(OUT x int) LANGUAGE plpgsql AS 'BEGIN COMMIT; x = 1; END';
    CALL public.fresh(NULL); INSERT INTO public.t (note) VALUES (current_schema);)");
  // Here only the server can tell.
  expect_as_psql(R"(UPDATE t SET note = note || '!'; ALTER TYPE mood ADD VALUE 'odd';
    UPDATE t SET m = ('o' || 'dd')::mood; CLUSTER parts USING by_x; UPDATE t SET note = note || '?';)");
}

TEST_F(PostgresScript, IsStillAllOrNothingWhereItCanBe) {
  const std::string before = database.dump();
  for (const char* script :
       {"BEGIN; ALTER TYPE mood ADD VALUE 'a'; COMMIT; DROP TABLE t; SELECT 1 / 0",
        "DROP TABLE one; BEGIN; ALTER TYPE mood ADD VALUE 'a'; SELECT 'a'::mood; COMMIT",
        "DROP TABLE one; BEGIN; DO 'BEGIN COMMIT; END'; COMMIT",
        "DROP TABLE t; REINDEX TABLE parts; SELECT 1 / 0",
        "DROP TABLE one; DO 'BEGIN NULL; END'; SELECT 1 / 0"}) {
    EXPECT_THAT(write(script), fails_with(kEngine, "nothing was applied")) << script;
    EXPECT_EQ(database.dump(), before) << script;
  }
  EXPECT_THAT(write("CALL plain(); SELECT 1 / 0"), fails_with(kEngine, "nothing was applied"));
  EXPECT_THAT(
      write("ALTER TYPE mood ADD VALUE 'a';\nINSERT INTO t (m) VALUES ('a');\nSELECT 1 / 0"),
      fails_with(kEngine, "applied up to line 1"));
  EXPECT_EQ(database.sql("SELECT enum_range(NULL::mood); TABLE t"), "{ok,a}\n");
  EXPECT_THAT(write("DO 'BEGIN DROP TABLE one; COMMIT; RAISE division_by_zero; END'"),
              fails_with(kEngine, "what line 1 had committed stays"));
}

TEST_F(PostgresScript, ReindexesEachPartition) {
  const auto file = [&] { return database.sql("SELECT pg_relation_filenode('one_x_idx')"); };
  for (const char* script :
       {"REINDEX TABLE parts; SELECT 1", "REINDEX (VERBOSE) INDEX public.by_x"}) {
    const std::string before = file();
    must(write(script));
    EXPECT_NE(file(), before) << script;
  }
  EXPECT_THAT(write("REINDEX TABLE nothing"), fails_with(kEngine, "does not exist"));
}

TEST_F(PostgresScript, HasTheIsolationLevelThatItAsksFor) {
  for (const auto& [begin, level] : std::vector<std::pair<std::string, std::string>>{
           {"BEGIN ISOLATION LEVEL SERIALIZABLE", "serializable"},
           {"SELECT 1; START TRANSACTION READ WRITE, ISOLATION LEVEL REPEATABLE READ",
            "repeatable read"},
           {"BEGIN; SET TRANSACTION READ WRITE, ISOLATION LEVEL SERIALIZABLE", "serializable"},
           {"SET default_transaction_isolation = 'repeatable read'; BEGIN", "repeatable read"},
           {"BEGIN", "read committed"}}) {
    must(write(begin + "; DELETE FROM t; INSERT INTO t (note) VALUES "
                       "(current_setting('transaction_isolation')); COMMIT"));
    EXPECT_EQ(database.sql("SELECT note FROM t"), level + "\n") << begin;
  }
}

TEST_F(PostgresScript, FollowsStandardConformingStrings) {
  twin.sql(kStart);
  expect_as_psql(R"(SET standard_conforming_strings = off;
    INSERT INTO t (note) VALUES ('it\'s; COMMIT; \\');
    BEGIN; SET LOCAL standard_conforming_strings TO 'on';
    INSERT INTO t (note) VALUES ('a\'); COMMIT;
    INSERT INTO t (note) VALUES ('b\';');
    RESET standard_conforming_strings;
    INSERT INTO t (note) VALUES ('c\');)");
  for (const PostgresDatabase* each : {&database, &twin}) {
    each->sql("ALTER DATABASE :it SET standard_conforming_strings = off");
  }
  expect_as_psql(R"(INSERT INTO t (note) VALUES ('d\';'); COMMENT ON TABLE t IS '\\';)");
  EXPECT_EQ(to_text(must(it().query(R"(SELECT 'e\'; set_config(')")).rows.at(0).at(0)),
            "e'; set_config(");
  EXPECT_THAT(it().query(R"(SELECT '\'', set_config('work_mem', '9MB', false) --')"),
              fails_with(kReadOnly));
  for (const char* script : {R"(SELECT '\'', pg_read_file('x') --')",
                             R"(DO 'BEGIN EXECUTE \'DROP ROLE nobody\'; END')"}) {
    EXPECT_THAT(it().write("", script, {.dry_run = true}),
                fails_with(kPermissionDenied, "cannot touch"))
        << script;
  }
}

TEST_F(PostgresScript, ADryRunOfOneThatCommitsTakesAClone) {
  database.allow_clones();
  const std::string before = database.dump();
  for (const char* script :
       {"CALL nightly()",
        "ALTER TYPE mood ADD VALUE 'a'; INSERT INTO t (m) VALUES (chr(97)::mood)"}) {
    const WriteResult result = must(it().write("", script, {.dry_run = true}));
    EXPECT_EQ(result.changes.value_or(ResourceChanges()).database.tables.at(0).inserted, 1)
        << script;
    EXPECT_EQ(database.dump(), before);
  }
}

}  // namespace
}  // namespace agents::test
