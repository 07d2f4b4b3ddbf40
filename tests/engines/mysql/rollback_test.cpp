#include <thread>

#include "base/text.hpp"
#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/engine.hpp"
#include "engines/mysql/shop.hpp"
#include "store/scratch_store.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

constexpr const char* kPrograms = R"(
CREATE TABLE audit (what VARCHAR(20));
CREATE VIEW z_totals AS SELECT customer, sum(total) AS total FROM orders GROUP BY customer;
CREATE FUNCTION twice(x INT) RETURNS INT DETERMINISTIC COMMENT 'é' RETURN 2 * x;
CREATE ALGORITHM = TEMPTABLE SQL SECURITY INVOKER VIEW a_doubled AS SELECT twice(total) AS t, 'é' AS s FROM z_totals;
CREATE TRIGGER a_second AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit VALUES ('second');
CREATE TRIGGER z_first AFTER INSERT ON orders FOR EACH ROW PRECEDES a_second INSERT INTO audit VALUES ('first');
CREATE TRIGGER gone BEFORE DELETE ON orders FOR EACH ROW INSERT INTO audit VALUES ('gone');
SET time_zone = '+05:30', sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT', NAMES latin1;
CREATE PROCEDURE "odd name"() SELECT 'é' || "name" FROM customers;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00' DISABLE DO DELETE FROM audit;
)";

class MysqlRollback : public MysqlShop {
 protected:
  // `rows` rows, numbered from 0.
  void create_big_table(int rows) const {
    db.sql(
        "CREATE TABLE big (id INT PRIMARY KEY, body VARCHAR(200)); INSERT INTO big VALUES (0, "
        "repeat('x', 100))");
    std::string script;
    for (int n = 1; n < rows; n *= 2) {
      script += "INSERT INTO big SELECT id + " + std::to_string(n) + ", sha2(id + " +
                std::to_string(n) + ", 512) FROM big;";
    }
    db.sql(script);
  }
};

TEST_F(MysqlRollback, ADroppedDatabaseReturnsWithEveryKindOfObject) {
  db.allow_triggers();
  db.sql(kPrograms);
  db.sql(
      "ALTER DATABASE CHARACTER SET latin1 COLLATE latin1_german2_ci /*M! COMMENT 'shop' */;"
      "CREATE TABLE parts (id INT, s VARCHAR(9), t VARCHAR(9) CHARACTER SET utf8mb4, CHECK (id > "
      "0),"
      "  KEY (s(3))) COMMENT 'AUTO_INCREMENT=5' PARTITION BY HASH (id) PARTITIONS 3;"
      "CREATE TABLE words (t TEXT, FULLTEXT (t)) COLLATE utf8mb4_bin;"
      "INSERT INTO parts VALUES (1, 'a', 'b'), (2, 'c', 'd'); INSERT INTO words VALUES ('hello')");
  take_checkpoint();
  db.destroy();
  expect_exact_rollback();
  must(workspace().undo("shop"));
  EXPECT_FALSE(db.exists());
}

TEST_F(MysqlRollback, ChangedProgramsAndDefaultsReturn) {
  db.allow_triggers();
  db.sql(kPrograms);
  take_checkpoint();
  db.sql(
      "ALTER VIEW z_totals AS SELECT 1 AS total; ALTER FUNCTION twice COMMENT 'new'; DROP TRIGGER "
      "z_first;"
      "ALTER EVENT nightly RENAME TO daily; DROP PROCEDURE `odd name`; RENAME TABLE customers TO "
      "people;"
      "CREATE VIEW customers AS SELECT 1; ALTER DATABASE COLLATE utf8mb4_bin /*M! COMMENT 'new' "
      "*/");
  const std::string changed = db.dump();
  expect_exact_rollback();
  must(workspace().undo("shop"));
  EXPECT_EQ(db.dump(), changed);
}

TEST_F(MysqlRollback, FiresNoTriggerAndKeepsTheirOrder) {
  db.allow_triggers();
  db.sql(kPrograms);
  take_checkpoint();
  db.sql("DELETE FROM orders WHERE id = 1; INSERT INTO orders (customer) VALUES (2)");
  expect_exact_rollback();
  EXPECT_EQ(db.sql("INSERT INTO orders (customer) VALUES (2); SELECT * FROM audit"),
            "first\nsecond\n");
}

TEST_F(MysqlRollback, RowsReturnWithoutCascadesNewIdsOrNewTimestamps) {
  db.sql(
      "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; INSERT INTO customers VALUES (0, 'Zero');"
      "ALTER TABLE customers ADD at TIMESTAMP DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP,"
      "  ADD secret INT INVISIBLE, ADD shout VARCHAR(20) AS (upper(name)) STORED, ADD n INT AS "
      "(secret + 1) VIRTUAL;"
      "UPDATE customers SET secret = id + 7, at = at");
  take_checkpoint();
  db.sql(
      "UPDATE customers SET name = NULL, secret = 0; UPDATE customers SET name = elt(id, 'Bo', "
      "'Ada');"
      "INSERT INTO customers (id) VALUES (500)");
  expect_exact_rollback();
  EXPECT_EQ(db.sql("INSERT INTO customers (name) VALUES ('Cy'); SELECT id, secret FROM customers "
                   "ORDER BY id"),
            "0|7\n1|8\n2|9\n3|NULL\n");
}

TEST_F(MysqlRollback, TablesOfOtherEnginesReturn) {
  const std::vector<std::string> engines = {"MyISAM", "MEMORY", "CSV",
                                            MysqlDatabase::is_mariadb() ? "Aria" : "ARCHIVE"};
  for (const std::string& engine : engines) {
    db.sql(replace_all(
        "CREATE TABLE t{} (x INT NOT NULL) ENGINE = {}; INSERT INTO t{} VALUES (1), (1)", "{}",
        engine));
  }
  db.sql("ALTER TABLE tMyISAM ADD id INT AUTO_INCREMENT PRIMARY KEY");
  take_checkpoint();
  for (const std::string& engine : engines) {
    db.sql("INSERT INTO t" + engine + " (x) VALUES (1), (2)");
  }
  expect_exact_rollback();
}

TEST_F(MysqlRollback, ManyRowsWithoutAKeyReturn) {
  create_big_table(512);
  db.sql("ALTER TABLE big DROP PRIMARY KEY; UPDATE big SET id = id % 3, body = 'x'");
  take_checkpoint();
  db.sql("UPDATE big SET body = 'X' WHERE id > 0");
  expect_exact_rollback();
}

TEST_F(MysqlRollback, StoresAndWritesOnlyWhatChanged) {
  create_big_table(16384);
  take_checkpoint();
  const std::uint64_t first = pack_bytes();
  db.sql("DELETE FROM big WHERE id = 5; UPDATE big SET body = '' WHERE id = 9000");
  checkpoint("shop");
  EXPECT_LT(pack_bytes() - first, first / 3);
  // This trigger would have to be dropped if the table were rebuilt, and this login could not put
  // it back.
  db.as_root("CREATE TRIGGER {}.t BEFORE INSERT ON {}.big FOR EACH ROW SET @a = 1");
  take_checkpoint();
  db.sql("UPDATE big SET body = 'new' WHERE id IN (7, 12000)");
  db.as_root("REVOKE CREATE, DROP, ALTER ON {}.* FROM {}");
  expect_exact_rollback();
}

TEST_F(MysqlRollback, RowsThatDoNotVerifyAreNotCommitted) {
  db.sql("CREATE TABLE z (id INT PRIMARY KEY, n INT); INSERT INTO z VALUES (1, 1)");
  store::ScratchStore store(path());
  const Scope scope;
  const Context context;
  const Job job{store, scope, context};
  const auto checkpoints = engines::mysql::engine().checkpoints({.settings = settings_of(db)});
  engines::mysql::State target =
      must(engines::mysql::load_state(must(checkpoints->capture(nullptr, job)), store));
  ++target.tables.back().pieces.at(0).sum.hash[0];
  db.sql("DELETE FROM orders; UPDATE z SET n = 2");
  const std::string changed = db.dump();
  auto restore =
      must(checkpoints->begin_restore(must(engines::mysql::save_state(target, store)), job));
  must(restore->capture());
  must(restore->check());
  {
    OtherConnection app(*this, db);
    EXPECT_THAT(app.run("SET lock_wait_timeout = 1; DELETE FROM customers"),
                HasSubstr("Lock wait timeout"));
  }
  EXPECT_THAT(restore->apply(), fails_with(kDamaged, "table 'z'"));
  EXPECT_FALSE(restore->has_written());
  restore.reset();
  EXPECT_EQ(db.dump(), changed);
}

TEST_F(MysqlRollback, ACheckpointIsOneInstantWhileAnotherProgramWrites) {
  create_big_table(4096);
  db.sql(
      "CREATE TABLE running (x INT); INSERT INTO running VALUES (1);\nDELIMITER //\n"
      "CREATE PROCEDURE churn() WHILE EXISTS (SELECT * FROM running) DO START TRANSACTION;"
      "  UPDATE big SET id = id - 1 WHERE id <= 0; UPDATE customers SET name = name + 1 WHERE id = "
      "1; COMMIT; END WHILE //"
      "UPDATE customers SET name = '0' WHERE id = 1 //");
  std::vector<std::string> ids;
  {
    OtherConnection app(*this, db);
    const std::jthread writer([&] { app.run("CALL churn()"); });
    for (int i = 0; i < 4; ++i)
      ids.push_back(it().create_checkpoint().value_or(CheckpointResult()).checkpoint_id);
    db.sql("DELETE FROM running");
  }
  for (const std::string& each : ids) {
    rollback(each);
    EXPECT_EQ(db.sql("SELECT name + (SELECT min(id) FROM big) FROM customers WHERE id = 1"), "0\n");
  }
}

TEST_F(MysqlRollback, OneThatIsKilledAnywhereIsFinishedByRepeatingIt) {
  db.allow_triggers();
  db.sql(kPrograms);
  take_checkpoint();
  const std::string damage =
      "DROP VIEW a_doubled; DELETE FROM orders WHERE id = 1; ALTER TABLE customers MODIFY name "
      "VARCHAR(30); ALTER TABLE orders ADD x INT; DROP "
      "FUNCTION twice;"
      "CREATE TABLE extra (o INT, FOREIGN KEY (o) REFERENCES orders (id)); ALTER DATABASE COLLATE "
      "utf8mb4_bin";
  db.sql(damage);
  sh("strace -f -qq -s 40 -e trace=sendto -o ../sent agents rollback " + id);
  // One kill before each statement that follows a change.
  const std::string points =
      sh(R"(grep sendto ../sent | grep -nE '\\3(DROP|CREATE|ALTER|RENAME|COMMIT)' | cut -d: -f1)");
  ASSERT_GT(split(points, '\n').size(), 10);
  for (const std::string_view point : split(trim(points), '\n')) {
    db.sql(damage);
    const Finished killed =
        run("strace -f -qq -o /dev/null -e trace=sendto -e inject=sendto:signal=KILL:when=$((" +
            std::string(point) + " + 1)) agents rollback " + id);
    ASSERT_NE(killed.status, 0);
    while (!db.as_root("SELECT id FROM information_schema.processlist WHERE user = '{}'").empty()) {
    }
    EXPECT_THAT(it().write("", "DO 1"), fails_with(kConflict, "in the middle of a rollback"));
    EXPECT_EQ(db.sql("SELECT count(*) FROM customers"), "2\n") << point;
    EXPECT_THAT(must(it().read("")).data, Not(HasSubstr("stand_in")));
    rollback(id);
    ASSERT_EQ(db.dump(), original) << point;
  }
}

TEST_F(MysqlRollback, ATriggerThatCouldNotBeCreatedAgainIsNotDropped) {
  db.allow_triggers();
  db.sql(
      "CREATE TRIGGER stale BEFORE DELETE ON orders FOR EACH ROW SET @t = OLD.total;"
      "ALTER TABLE orders DROP total");
  EXPECT_THAT(take_checkpoint(), Contains(HasSubstr("trigger 'stale' is broken")));
  db.sql("UPDATE orders SET customer = 2");
  expect_exact_rollback();
  db.sql("INSERT INTO orders (customer) VALUES (2)");
  expect_refused_rollback(kConflict, "trigger 'stale' fires");
  db.sql("ALTER TABLE orders MODIFY id BIGINT AUTO_INCREMENT");
  expect_refused_rollback(kConflict, "trigger 'stale' is in the way");
}

TEST_F(MysqlRollback, TablesThatNeedMoreThanTheirTextComeBack) {
  db.sql(
      "CREATE TABLE docs (FTS_DOC_ID BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, t TEXT, FULLTEXT "
      "(t));"
      "INSERT INTO docs (t) VALUES ('a'), ('b'); CREATE TABLE t (x INT);"
      "/*M! CREATE SEQUENCE s */; /*M! ALTER TABLE t ADD id INT DEFAULT nextval(s) */;"
      "/*M! SET innodb_strict_mode = 0 */; /*M! ALTER TABLE t ROW_FORMAT = FIXED */;"
      "INSERT INTO t (x) VALUES (1)");
  take_checkpoint();
  db.sql("DELETE FROM docs WHERE t = 'a'; DROP TABLE t");
  expect_exact_rollback();
}

TEST_F(MysqlRollback, AWriterThatNeverPausesMeetsNoErrorAndMissesNoTriggerInARebuild) {
  db.allow_triggers();
  db.sql("CREATE TRIGGER mark BEFORE INSERT ON orders FOR EACH ROW SET NEW.total = 77");
  take_checkpoint();
  db.sql("ALTER TABLE orders MODIFY total DECIMAL(9, 2)");
  sh("until [[ -e stop ]]; do echo 'INSERT INTO orders (total) VALUES (0);'; sleep 0.001; done | " +
     db.client() + " &>errors &\ntrap 'touch stop; wait' EXIT; agents rollback " + id);
  EXPECT_EQ(get("errors"), "");
  EXPECT_EQ(db.sql("SELECT id, customer FROM orders WHERE total <> 77 ORDER BY id"),
            "1|1\n2|1\n3|2\n");
}

TEST_F(MysqlRollback, HidesAConnectionsPasswordButKeepsItsChange) {
  db.sql("CREATE TABLE t (x INT) CONNECTION = 'mysql://ann:hunter2@db.invalid/a/b'");
  take_checkpoint();
  must(it().write("", "DELETE FROM orders"));
  EXPECT_THAT(must(it().read("")).data, AllOf(HasSubstr("ann:***@"), Not(HasSubstr("hunter2"))));
  db.sql("ALTER TABLE t CONNECTION = 'mysql://ann:hunter3@db.invalid/a/b'");
  must(workspace().undo("shop"));
  EXPECT_THAT(db.sql("SHOW CREATE TABLE t"), HasSubstr("hunter3"));
  db.sql("DROP TABLE t");
  expect_exact_rollback();
}

TEST_F(MysqlRollback, Latin1TextKeepsItsBytesAndIsShownAsText) {
  db.sql(
      "CREATE TABLE t (s VARCHAR(9) PRIMARY KEY, n INT) CHARACTER SET latin1;"
      "INSERT INTO t VALUES ('ÿ€', 1), (X'81', 2)");
  take_checkpoint();
  db.sql("UPDATE t SET n = 3 WHERE n = 1");
  EXPECT_EQ(changes_since(id).database.tables.at(0).rows.at(0).key.at(0).value, Value("ÿ€"));
  db.sql("UPDATE t SET n = 4");
  expect_exact_rollback();
}

}  // namespace
}  // namespace agents::test
