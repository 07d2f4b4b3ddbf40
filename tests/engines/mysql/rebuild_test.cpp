// A rollback builds a replacement before it drops anything, and refuses what cannot be built.

#include <fmt/core.h>

#include "base/text.hpp"
#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

using MysqlRebuild = MysqlShop;

TEST_F(MysqlRebuild, TablesWithAndWithoutTransactionsReturnTogether) {
  db.allow_clones();
  db.allow_triggers();
  db.sql(
      "CREATE TABLE a (x INT) ENGINE = MyISAM; CREATE TABLE z (x INT) ENGINE = MEMORY;"
      "INSERT INTO a VALUES (1); INSERT INTO z VALUES (2);"
      "CREATE TRIGGER g BEFORE INSERT ON a FOR EACH ROW SET NEW.x = 7");
  take_checkpoint();
  for (const char* change : {"DROP TABLE a, z; CREATE INDEX i ON orders (total)",
                             "DELETE FROM a; DELETE FROM orders; DELETE FROM z",
                             "ALTER TABLE a ENGINE = InnoDB; ALTER TABLE orders ADD x INT"}) {
    db.sql(change);
    expect_exact_rollback();
  }
  must(workspace().discard_sandbox(must(workspace().create_sandbox("shop/db")).name));
}

TEST_F(MysqlRebuild, ATriggerFromOneKindOfTableToTheOtherIsNoObstacle) {
  db.allow_triggers();
  db.sql("CREATE TABLE log (x INT) ENGINE = MyISAM; CREATE PROCEDURE note() DELETE FROM log");
  take_checkpoint();
  db.sql("DELETE FROM orders; CREATE TRIGGER g AFTER DELETE ON orders FOR EACH ROW CALL note()");
  expect_exact_rollback();
  must(workspace().undo("shop"));
  take_checkpoint();
  db.sql("INSERT INTO log VALUES (1); INSERT INTO orders (total) VALUES (1)");
  expect_exact_rollback();
}

TEST_F(MysqlRebuild, NamesMoveBetweenTheTwoKindsOfTable) {
  db.allow_triggers();
  const auto name_parts_of = [&](const char* table) {
    db.sql(
        fmt::format("ALTER TABLE {0} ADD CONSTRAINT small CHECK (x < 9);"
                    "CREATE TRIGGER g BEFORE INSERT ON {0} FOR EACH ROW SET NEW.x = 7",
                    table));
  };
  db.sql("CREATE TABLE plain (x INT) ENGINE = MyISAM; CREATE TABLE safe (x INT) ENGINE = InnoDB");
  name_parts_of("plain");
  take_checkpoint();
  db.sql("DROP TRIGGER g; ALTER TABLE plain DROP CONSTRAINT small");
  name_parts_of("safe");
  expect_exact_rollback();
}

TEST_F(MysqlRebuild, AConstantInACheckStaysAsItWasWritten) {
  db.sql(
      "CREATE TABLE files (id INT AUTO_INCREMENT PRIMARY KEY, size BIGINT, o INT,"
      "  CHECK (size < 10 * 1024), FOREIGN KEY (o) REFERENCES orders (id));"
      "INSERT INTO files (size) VALUES (1), (2); DELETE FROM files WHERE size = 2");
  take_checkpoint();
  for (const char* change : {"INSERT INTO files (size) VALUES (3)", "ALTER TABLE files ADD x INT",
                             "ALTER TABLE files MODIFY o INT FIRST"}) {
    db.sql(change);
    expect_exact_rollback();
  }
}

TEST_F(MysqlRebuild, ConstraintsKeepTheirNamesAndTheirHold) {
  db.sql(
      "/*!80400 SET restrict_fk_on_non_standard_key = 0 */;"
      "CREATE TABLE notes (id INT PRIMARY KEY, up INT, about INT, CHECK (id < 99),"
      "  CONSTRAINT `is positive` CHECK (id > 0), FOREIGN KEY (up) REFERENCES notes (id),"
      "  CONSTRAINT `not unique` FOREIGN KEY (about) REFERENCES orders (customer));"
      "INSERT INTO notes VALUES (1, NULL, 2)");
  take_checkpoint();
  for (const char* table : {"notes", "orders", "customers"}) {
    db.sql(fmt::format(
        "/*!80400 SET restrict_fk_on_non_standard_key = 0 */; ALTER TABLE {} COLLATE latin1_bin",
        table));
    expect_exact_rollback();
  }
  EXPECT_EQ(db.sql("DELETE FROM customers WHERE id = 1; SELECT count(*) FROM orders"), "1\n");
  EXPECT_THAT(it().write("", "DELETE FROM orders"), fails_with(kEngine, "not unique"));
}

TEST_F(MysqlRebuild, ACounterOnATableWithoutAnIdGoesAgain) {
  db.sql("CREATE TABLE t (x INT) ENGINE = MyISAM");
  take_checkpoint();
  db.sql("ALTER TABLE t AUTO_INCREMENT = 330");
  const std::string changed = db.dump();
  expect_exact_rollback();
  must(workspace().undo("shop"));
  EXPECT_EQ(db.dump(), changed);
}

// MariaDB stores no such column, and only computes it.
TEST_F(MysqlRebuild, AGeneratedColumnGetsTheSubtractionThatItNeeds) {
  const std::string table =
      " (a BIGINT UNSIGNED, b INT UNSIGNED, d DECIMAL(30) AS (a - b) /*!80000 STORED */);";
  db.sql("CREATE TABLE high" + table +
         "INSERT INTO high (a, b) VALUES (~0, 1);"
         "SET sql_mode = 'NO_UNSIGNED_SUBTRACTION'; CREATE TABLE low" +
         table + "INSERT INTO low (a, b) VALUES (1, 2)");
  id = checkpoint("shop");
  for (const char* change : {"TRUNCATE high; TRUNCATE low", "DROP TABLE high, low"}) {
    db.sql(change);
    rollback(id);
    db.as_root("FLUSH TABLES {}.low");  // An open table keeps the mode of whoever opened it.
    EXPECT_EQ(
        db.sql("SELECT d FROM high; SET sql_mode = 'NO_UNSIGNED_SUBTRACTION'; SELECT d FROM low"),
        "18446744073709551614\n-1\n");
  }
}

TEST_F(MysqlRebuild, GeneratedValuesStayThoseOfTheirWritersTimeZone) {
  db.sql(
      "CREATE TABLE t (n INT, at TIMESTAMP NULL, day DATE AS (DATE(at)) STORED UNIQUE,"
      "  CONSTRAINT Positive CHECK (n > 0)); SET time_zone = '+09:00';"
      "INSERT INTO t (n, at) VALUES (1, '2020-01-01 23:00'), (2, '2020-01-02 01:00'), (3, NULL);"
      "SET time_zone = '-08:00'; INSERT INTO t (n, at) VALUES (4, '2020-01-03 23:30')");
  take_checkpoint();
  for (const char* change : {"SET time_zone = '+09:00'; UPDATE t SET n = n + 10",
                             "ALTER TABLE t ADD x INT", "DROP TABLE t"}) {
    db.sql(change);
    expect_exact_rollback();
    EXPECT_EQ(db.sql("SELECT day FROM t ORDER BY n"), "2020-01-01\n2020-01-02\nNULL\n2020-01-03\n");
  }
}

TEST_F(MysqlRebuild, AnIndexOnTheDayOfATimestampStaysWhole) {
  const auto in_tokyo = [&](const std::string& script) {
    return db.sql("SET time_zone = '+09:00';" + script);
  };
  const std::string day = MysqlDatabase::is_mariadb() ? "day" : "(DATE(at))";
  in_tokyo(
      fmt::format("CREATE TABLE t (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL,"
                  "  day DATE AS (DATE(at)), KEY k ({}));"
                  "INSERT INTO t (id, at) VALUES (1, '2020-01-01 23:00'), (2, '2020-01-02 01:00'),"
                  "  (3, '2020-01-02 08:59'), (4, NULL)",
                  day));
  take_checkpoint();
  in_tokyo(
      "UPDATE t SET n = 1 WHERE id = 2; DELETE FROM t WHERE id = 3;"
      "INSERT INTO t (id, at) VALUES (5, '2020-01-02 02:00')");
  expect_exact_rollback();
  EXPECT_EQ(
      in_tokyo("SELECT id FROM t FORCE INDEX (k) WHERE " + day + " = '2020-01-02' ORDER BY id"),
      "2\n3\n");
  EXPECT_EQ(in_tokyo("DELETE FROM t; CHECK TABLE t"), db.name() + ".t|check|status|OK\n");
}

// On MySQL only an administrator may leave strict mode.
TEST_F(MysqlRebuild, ATableThatStrictModeRejectsReturnsOrIsLeftAsItIs) {
  std::string columns = "id INT PRIMARY KEY";
  for (int i = 0; i < 200; ++i) columns += fmt::format(", c{} VARCHAR(40)", i);
  const std::string lax = "USE {}; SET innodb_strict_mode = 0;";
  db.as_root(lax + "CREATE TABLE wide (" + columns + "); INSERT INTO wide (id) VALUES (1)");
  take_checkpoint();
  db.as_root(lax +
             "CREATE INDEX i ON wide (c1); DELETE FROM orders; ALTER TABLE customers ADD x INT");
  if (!MysqlDatabase::is_mariadb()) {
    expect_refused_rollback(kEngine, "Row size too large");
    db.as_root("GRANT SESSION_VARIABLES_ADMIN ON *.* TO {}");
  }
  expect_exact_rollback();
}

TEST_F(MysqlRebuild, AViewThatTheServerNoLongerAcceptsIsRefusedBeforeAnyResourceChanges) {
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE far (x INT)");
  db.as_root("GRANT SELECT ON " + other.name() + ".* TO {}");
  db.sql(
      "CREATE VIEW names AS SELECT name FROM customers; CREATE VIEW v AS SELECT name, total, x "
      "FROM names, orders, " +
      other.name() + ".far");
  put("notes.txt", "old");
  sh("agents resource add file shop/a --path notes.txt");
  original = db.dump();
  id = checkpoint("shop");
  put("notes.txt", "new");
  db.sql("DROP VIEW v; ALTER TABLE orders DROP total; DELETE FROM customers");
  other.sql("ALTER TABLE far RENAME COLUMN x TO y");
  expect_refused_rollback(kEngine, "cannot create the view 'v'");
  EXPECT_EQ(get("notes.txt"), "new");
  EXPECT_THAT(must(workspace().rollback(id, {.skip_unrestorable = true})).warnings,
              Contains(HasSubstr("view 'v' was not restored")));
  EXPECT_EQ(db.sql("SELECT count(*), sum(total) FROM orders"), "3|32.50\n");
  other.sql("ALTER TABLE far RENAME COLUMN y TO x");
  rollback(id);
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlRebuild, StandInsAreInNoCheckpointAndGoWithTheNextRollback) {
  take_checkpoint();
  const std::string name = "agents_stand_in_" + std::string(24, 'a');
  db.sql("CREATE TABLE " + name + " (x INT); CREATE PROCEDURE " + name + "() DO 1");
  EXPECT_TRUE(changes_since(id).empty());
  rollback(id);
  EXPECT_EQ(db.dump(), original);
}

class MysqlOwnServerRebuild : public MysqlShop {
 protected:
  void TearDown() override {
    db.as_root(
        "SET GLOBAL log_bin_trust_function_creators = DEFAULT, GLOBAL max_allowed_packet = DEFAULT"
        " /*!80030 , GLOBAL sql_generate_invisible_primary_key = DEFAULT */");
  }
};

TEST_F(MysqlOwnServerRebuild, AReadOnlyServerIsAFatalFinding) {
  db.as_root("SET GLOBAL read_only = 1");
  const std::vector<Finding> findings = diagnose();
  db.as_root("SET GLOBAL read_only = 0");
  EXPECT_THAT(findings, ElementsAre(testing::Field(&Finding::fatal, true)));
}

TEST_F(MysqlOwnServerRebuild, ATableWithoutAKeyGetsNoneFromTheServer) {
  db.sql("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (1)");
  db.as_root("/*!80030 SET GLOBAL sql_generate_invisible_primary_key = 1 */");
  db.sql("CREATE TABLE keyed (x INT); INSERT INTO keyed VALUES (1), (1)");
  take_checkpoint();
  db.sql("ALTER TABLE t MODIFY x BIGINT; DROP TABLE keyed");
  expect_exact_rollback();
}

TEST_F(MysqlOwnServerRebuild, AFunctionThatTheBinaryLogRejectsIsRefusedBeforehand) {
  db.allow_triggers();
  db.as_root("SET GLOBAL log_bin_trust_function_creators = 1");
  db.sql("CREATE FUNCTION luck() RETURNS DOUBLE RETURN rand()");
  db.as_root("SET GLOBAL log_bin_trust_function_creators = 0");
  const bool logs = db.sql("SELECT @@log_bin") == "1\n";
  take_checkpoint();
  EXPECT_THAT(diagnose(), Contains(testing::Field(&Finding::object, "luck")).Times(logs ? 1 : 0));
  db.sql(
      "DROP FUNCTION luck; CREATE FUNCTION luck() RETURNS INT NO SQL RETURN 4; DROP TABLE orders");
  if (logs) {
    expect_refused_rollback(kPermissionDenied, "function 'luck'");
    db.as_root("SET GLOBAL log_bin_trust_function_creators = 1");
  }
  expect_exact_rollback();
}

TEST_F(MysqlOwnServerRebuild, ARowThatNoLongerFitsLeavesItsTableAndTriggersAsTheyAre) {
  db.allow_triggers();
  for (const char* engine : {"InnoDB", "MyISAM"}) {
    db.as_root("SET GLOBAL max_allowed_packet = DEFAULT");
    db.sql(fmt::format(
        "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB) ENGINE = {};"
        "INSERT INTO t VALUES (1, repeat('x', 100000));"
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET @a = 1",
        engine));
    take_checkpoint();
    db.sql("UPDATE t SET b = 'short'; DELETE FROM orders LIMIT 1");
    db.as_root("SET GLOBAL max_allowed_packet = 65536");
    expect_refused_rollback(kUnsupported, "max_allowed_packet");
  }
}

}  // namespace
}  // namespace agents::test
