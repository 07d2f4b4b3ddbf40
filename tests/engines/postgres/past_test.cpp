// Queries of the past and exports, judged by what psql and pg_dump gave at the time.

#include "support/past.hpp"

#include <fmt/core.h>

#include "engines/postgres/changes.hpp"
#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class PostgresPast : public PostgresShop {
 protected:
  void SetUp() override {
    PostgresShop::SetUp();
    database.allow_clones();
  }
  void TearDown() override { must(workspace().gc()); }

  [[nodiscard]] std::string then(const std::string& sql) const {
    return must(answer_at(*this, id, sql));
  }

  [[nodiscard]] std::string places() const {
    return std::string(trim(database.admin(
        "SELECT datname FROM pg_database WHERE starts_with(datname, :'it' || '_')", "postgres")));
  }

  void replace_database_by_export(const std::string& when) const {
    database.admin("DROP DATABASE :it", "postgres");
    must(workspace().export_to("shop/db", when, path("shop.sql"), {.overwrite = true}));
    database.admin("CREATE DATABASE :it OWNER :it", "postgres");
    sh(database.client() + " <shop.sql");
  }

  const std::string three_tables = R"sql(
    CREATE TABLE people (id serial PRIMARY KEY, name text);
    CREATE TABLE orders (id serial PRIMARY KEY, buyer int REFERENCES people, total int);
    CREATE TABLE logs (id serial PRIMARY KEY, line text);
    INSERT INTO people (name) VALUES ('Ada'), ('Bo');
    INSERT INTO orders (buyer, total) VALUES (1, 5), (2, 7);
    INSERT INTO logs (line) VALUES ('one');)sql";
};

TEST_F(PostgresPast, LoadsOnlyWhatAQueryNeedsAndKeepsItWhileItsRowsAgree) {
  start_from(three_tables);
  database.sql("UPDATE people SET name = 'Cy' WHERE id = 1");
  const std::string later = checkpoint("shop");
  const std::string present = database.dump();

  EXPECT_EQ(then("SELECT sum(total) FROM orders"), "12\n");
  const std::string place = places();
  EXPECT_EQ(database.admin("TABLE people; TABLE logs", place), "");
  const std::string versions = database.admin("SELECT xmin FROM orders", place);
  const std::string joined =
      "SELECT name FROM orders JOIN people p ON p.id = buyer WHERE total = 5";
  EXPECT_EQ(then(joined), "Ada\n");
  EXPECT_EQ(must(answer_at(*this, later, joined)), "Cy\n");
  EXPECT_EQ(then(joined), "Ada\n");
  EXPECT_EQ(database.admin("SELECT xmin FROM orders", place), versions);
  EXPECT_EQ(database.dump(), present);

  database.admin("DROP DATABASE " + place, "postgres");
  EXPECT_EQ(then(joined), "Ada\n");
  EXPECT_THAT(schema_shown(*this, "--at " + id), HasSubstr("orders"));
  must(workspace().gc());
  EXPECT_EQ(places(), "");
}

TEST_F(PostgresPast, FindsTheTablesBehindRoutinesOperatorsAndPolicies) {
  std::string script;
  for (int i = 1; i <= 7; ++i) script += fmt::format("CREATE TABLE t{0} AS SELECT {0} AS n;", i);
  start_from(script + R"sql(
    CREATE FUNCTION plain() RETURNS int LANGUAGE sql AS 'SELECT n FROM T1';
    CREATE FUNCTION plus(a int, b text) RETURNS int LANGUAGE plpgsql
      AS $$ BEGIN RETURN a + (SELECT n FROM public."t2"); END $$;
    CREATE OPERATOR <+> (LEFTARG = int, RIGHTARG = text, FUNCTION = plus);
    CREATE POLICY some_rows ON t3 USING (n < (SELECT n FROM t4));
    ALTER TABLE t3 ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE MATERIALIZED VIEW stale AS TABLE t5;
    UPDATE t5 SET n = 50;
    CREATE SEQUENCE numbers; SELECT setval('numbers', 9), lo_from_bytea(77, 'large');
    CREATE FUNCTION built(i int) RETURNS int LANGUAGE plpgsql
      AS $$ DECLARE n int; BEGIN EXECUTE 'TABLE t' || i INTO n; RETURN n; END $$;)sql");
  database.sql("DROP SCHEMA public CASCADE");
  EXPECT_EQ(then("SELECT plain()"), "1\n");
  EXPECT_EQ(then("SELECT 10 <+> 'x'"), "12\n");
  EXPECT_EQ(then("TABLE t3"), "3\n");
  EXPECT_EQ(then("TABLE stale"), "5\n");
  EXPECT_EQ(then("SELECT last_value, encode(lo_get(77), 'escape') FROM numbers"), "9|large\n");
  EXPECT_EQ(then("SELECT built(7)"), "7\n");
}

TEST_F(PostgresPast, SaysThatExcludedRowsAreMissing) {
  enrol({"people"});
  start_from(three_tables + "CREATE VIEW names AS SELECT name FROM people");
  for (const char* sql :
       {"TABLE people", "TABLE names", "SELECT database_to_xml(true, true, '')"}) {
    EXPECT_THAT(answer_at(*this, id, sql), fails_with(kNotFound, "has no rows of 'people")) << sql;
  }
  EXPECT_EQ(then("SELECT count(buyer) AS people FROM orders WHERE 'people' > ''"), "2\n");

  must(workspace().gc());
  replace_database_by_export(id);
  EXPECT_EQ(database.sql("SELECT count(*) FROM people; SELECT count(*) FROM orders"), "0\n2\n");
}

TEST_F(PostgresPast, ReloadsAnUnloggedTableThatACrashHasEmptied) {
  start_from("CREATE UNLOGGED TABLE cache AS SELECT 1 AS n");
  EXPECT_EQ(then("TABLE cache"), "1\n");
  database.admin("TRUNCATE cache", places());
  EXPECT_EQ(then("TABLE cache"), "1\n");
}

TEST_F(PostgresPast, NamesTheGrantThatItNeeds) {
  start_from(three_tables);
  database.admin("ALTER ROLE :it NOCREATEDB", "postgres");
  EXPECT_THAT(answer_at(*this, id, "TABLE people"), fails_with(kPermissionDenied, "CREATEDB"));
}

TEST_F(PostgresPast, AnswersRightBesideOtherQueriesAndAfterAKill) {
  start_from(three_tables);
  database.sql("UPDATE orders SET total = 100");
  const std::string later = checkpoint("shop");
  const std::string sum = "SELECT sum(total) FROM orders";
  const auto ask = [&](const std::string& when) {
    return fmt::format("agents resource query shop/db '{}' --at {}", sum, when);
  };
  sh(fmt::format("for i in 1 2 3; do {} >a$i & {} >b$i & done; wait", ask(id), ask(later)));
  EXPECT_EQ(sh("cat a? | grep -cw 12; cat b? | grep -cw 200"), "3\n3\n");

  EXPECT_EQ(then(sum), "12\n");
  OtherConnection holder(*this, database);
  holder.run("\\connect " + places() + "\nBEGIN; LOCK TABLE orders IN ACCESS SHARE MODE;");
  sh(fmt::format(
      "{} & until {} <<<\"SELECT 'waits' FROM pg_stat_activity WHERE usename = user AND "
      "wait_event_type = 'Lock'\" | grep -q waits; do kill -0 $! || exit; done; kill -9 $!",
      ask(later), database.client()));
  holder.run("COMMIT;\n\\connect postgres\n");
  EXPECT_EQ(must(answer_at(*this, later, sum)), "200\n");
  EXPECT_EQ(then(sum), "12\n");
}

TEST_F(PostgresPast, AnExportLoadsAsAnotherOwnerUnderAnotherName) {
  start_from(every_kind_of_object() + R"sql(
    SELECT lo_from_bytea(77, 'large');
    ALTER DEFAULT PRIVILEGES IN SCHEMA sales REVOKE SELECT ON TABLES FROM pg_monitor;)sql");
  must(workspace().export_to("shop/db", id, path("shop.sql")));
  const PostgresDatabase copy(*this, "copy");
  sh(copy.client() + " <shop.sql");
  EXPECT_EQ(replace_all(copy.dump(), copy.name(), database.name()), original);
}

class PostgresPastHistory : public PostgresPast, public testing::WithParamInterface<unsigned> {
 protected:
  struct Saved {
    std::string id;
    std::string dump;
    std::string schema;
    std::vector<std::pair<std::string, std::string>> answers;
  };

  // A few tables and views, since each must be right when it is the only one that is loaded.
  Saved save() {
    Saved saved{checkpoint("shop"), database.dump(), schema_shown(*this)};
    const std::string listed = database.sql(R"sql(
      SELECT format('SELECT md5(concat(array_agg(t::text ORDER BY t::text))) FROM %s t',
                    oid::regclass)
      FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm') AND relispopulated
      ORDER BY 1)sql");
    for (const std::string_view query : split(trim(listed), '\n')) {
      if (!dice.one_in(3)) continue;
      saved.answers.emplace_back(query, database.sql("SET datestyle = ISO;" + std::string(query)));
    }
    return saved;
  }

  Dice dice{GetParam()};
};

TEST_P(PostgresPastHistory, QueriesAndExportsAgreeWithTheirTime) {
  database.sql(every_kind_of_object() + R"sql(
    ALTER TABLE animals ADD late text DEFAULT 'after the wingspan';
    UPDATE oddities SET r = 'people_by_name' WHERE r IS NULL;)sql");
  std::string story;
  std::vector<Saved> history;
  while (history.size() < 2) {
    for (int i = 0; i < 8; ++i) story += change_at_random(*this, database, dice) + "\n";
    history.push_back(save());
    story += "-- checkpoint " + history.back().id + "\n";
  }
  SCOPED_TRACE(story);
  for (const Saved& saved : history) {
    SCOPED_TRACE(saved.id);
    for (const auto& [query, answer] : saved.answers) {
      EXPECT_EQ(must(answer_at(*this, saved.id, query)), answer) << query;
    }
    EXPECT_EQ(schema_shown(*this, "--at " + saved.id), saved.schema);
    replace_database_by_export(saved.id);
    EXPECT_EQ(database.dump(), saved.dump);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, PostgresPastHistory, testing::ValuesIn(history_seeds(2)));

}  // namespace
}  // namespace agents::test
