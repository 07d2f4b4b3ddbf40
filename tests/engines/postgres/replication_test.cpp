// A publisher needs `wal_level = logical`, so these tests have a server of their own.

#include <fmt/core.h>

#include "engines/postgres/shop.hpp"

namespace agents::test {
namespace {

constexpr const char* kReplicatedTables = R"sql(
  CREATE TYPE mood AS ENUM ('sad');
  CREATE TABLE parent (id int PRIMARY KEY, name text UNIQUE, mood mood, n int);
  CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE, x int, y int);
  CREATE TABLE keyless (x int);
  CREATE TABLE parts (k int PRIMARY KEY, x int) PARTITION BY RANGE (k);
  CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (3); CREATE TABLE high PARTITION OF parts DEFAULT;
  CREATE TABLE marks (n int PRIMARY KEY);)sql";

constexpr const char* kReplicatedRows = R"sql(
  INSERT INTO parent SELECT n, n, 'sad', n FROM generate_series(1, 5) n;
  INSERT INTO child SELECT n, n, n, n FROM generate_series(1, 5) n;
  INSERT INTO keyless VALUES (1); INSERT INTO parts SELECT n, n FROM generate_series(1, 5) n;)sql";

class PostgresOwnServerReplication : public PostgresShop {
 protected:
  void SetUp() override {
    restart_with("SET wal_level = logical");
    PostgresShop::SetUp();
  }

  void TearDown() override {
    copy.admin("DROP SUBSCRIPTION IF EXISTS feed");
    restart_with("RESET ALL");
  }

  void restart_with(const std::string& settings) const {
    database.admin("ALTER SYSTEM " + settings + "; CHECKPOINT", "postgres");
    sh("$AGENTS_TEST_DATABASE_SERVER kill postgres; $AGENTS_TEST_DATABASE_SERVER start postgres");
  }

  // `copy` subscribes to `database`.
  void replicate(const std::string& publication) {
    database.sql(kReplicatedTables);
    copy.sql(kReplicatedTables);
    database.admin(publication + "; SELECT pg_create_logical_replication_slot('feed', 'pgoutput')");
    copy.admin(fmt::format(
        ("CREATE SUBSCRIPTION feed CONNECTION 'host={} port={} user=admin dbname={}' PUBLICATION "
         "everything"
         " WITH (create_slot = false, copy_data = false)"),
        server_variable("AGENTS_TEST_PG_SOCKET"), PostgresDatabase::port(), database.name()));
    database.sql(kReplicatedRows);
    await_copy();
  }

  // A mark goes through and is taken away again.
  void await_copy() const {
    for (const auto& [statement, count] :
         {std::pair{"INSERT INTO marks VALUES (1)", 1}, {"DELETE FROM marks", 0}}) {
      database.sql(statement);
      copy.sql(fmt::format(R"sql(SET statement_timeout = '60s'; DO $$ BEGIN
        WHILE (SELECT count(*) FROM marks) <> {} LOOP PERFORM pg_sleep(0.01); END LOOP; END $$)sql",
                           count));
    }
  }

  void expect_equal_copy() const {
    await_copy();
    const std::string rows =
        "TABLE parent ORDER BY 1; TABLE child ORDER BY 1; TABLE keyless; TABLE parts ORDER BY 1";
    EXPECT_EQ(copy.sql(rows), database.sql(rows));
  }

  void expect_copy_follows_rollbacks() {
    start_from("");
    for (const char* change :
         {("UPDATE parent SET name = name || 'x'; UPDATE parent SET name = 6 - id; DELETE FROM "
           "parent WHERE id = 1"),
          "INSERT INTO keyless VALUES (2)", "TRUNCATE parent CASCADE",
          "UPDATE child SET y = 0; ALTER TABLE child ADD z int; ALTER TABLE child RENAME x TO w",
          "UPDATE child SET y = NULL; ALTER TABLE child DROP y",
          ("UPDATE parent SET n = 0; INSERT INTO parent VALUES (9); ALTER TABLE parent DROP name, "
           "ADD extra int"),
          "DELETE FROM parent WHERE id = 2; ALTER TYPE mood ADD VALUE 'glad'",
          "INSERT INTO parent VALUES (9); DROP TABLE parent CASCADE",
          "DROP TABLE child; CREATE TABLE child (id int PRIMARY KEY); INSERT INTO child VALUES (9)",
          "UPDATE parts SET x = 0; DROP TABLE low"}) {
      SCOPED_TRACE(change);
      database.sql(change);
      rollback(id);
      EXPECT_EQ(database.dump(), original);
      expect_equal_copy();
    }
  }

  PostgresDatabase copy{*this, "copy"};
};

TEST_F(PostgresOwnServerReplication, ASubscriberFollowsTheRollbacksOfNamedTables) {
  replicate(
      "CREATE PUBLICATION everything FOR TABLE parent, child, keyless, parts, marks;"
      "ALTER PUBLICATION everything OWNER TO :it");
  expect_copy_follows_rollbacks();
}

TEST_F(PostgresOwnServerReplication, ASubscriberFollowsTheRollbacksOfAllTables) {
  replicate("CREATE PUBLICATION everything FOR ALL TABLES");
  expect_copy_follows_rollbacks();
}

TEST_F(PostgresOwnServerReplication, ASubscriberFollowsRevertsBesideLaterRows) {
  replicate("CREATE PUBLICATION everything FOR ALL TABLES");
  int later = 10;
  for (const char* change : {"DELETE FROM parent WHERE id < 3; UPDATE parts SET k = 0 WHERE k = 5",
                             "INSERT INTO keyless VALUES (2)", "ALTER TABLE child DROP x",
                             "DROP TABLE low; DROP TABLE keyless"}) {
    SCOPED_TRACE(change);
    const std::string step = must(it().write("", change)).step_id;
    database.sql(
        fmt::format("INSERT INTO parent (id) VALUES ({0}); INSERT INTO parts VALUES ({0});"
                    "INSERT INTO child (id, parent) VALUES ({0}, {0})",
                    ++later));
    must(workspace().revert({step}));
    EXPECT_EQ(database.sql("SELECT count(*), count(x), (SELECT count(*) FROM parts) FROM child"),
              fmt::format("{0}|5|{0}\n", later - 5));
    expect_equal_copy();
  }
}

TEST_F(PostgresOwnServerReplication, ARollbackOnASubscriberEndsNoReplication) {
  replicate("CREATE PUBLICATION everything FOR ALL TABLES");
  log_in_with(copy.fields());
  for (const char* change :
       {"DELETE FROM parent", "ALTER TABLE child DROP x; UPDATE child SET y = 0",
        "ALTER TYPE mood ADD VALUE 'glad'"}) {
    SCOPED_TRACE(change);
    const std::string before = copy.dump();
    const std::string saved = checkpoint("shop");
    copy.sql(change);
    EXPECT_THAT(must(workspace().rollback(saved)).warnings,
                Contains(HasSubstr("a subscription feeds")));
    EXPECT_EQ(copy.dump(), before);
    database.sql("UPDATE parent SET n = n + 1; UPDATE child SET x = x + 1");
    expect_equal_copy();
  }

  const std::string saved = checkpoint("shop");
  copy.sql(
      "ALTER TABLE parts DROP x, ADD y text; ALTER TABLE parts ALTER k SET STORAGE PLAIN;"
      "ALTER TABLE parts DETACH PARTITION low; ALTER TABLE parts ATTACH PARTITION low FOR VALUES "
      "FROM (1) TO (3)");
  EXPECT_THAT(workspace().rollback(saved), fails_with(kConflict, "would end its replication"));
}

}  // namespace
}  // namespace agents::test
