// What is particular to MySQL in a revert and a partial rollback.

#include "engines/mysql/shop.hpp"
#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

using testing::UnorderedElementsAre;

class MysqlMerge : public MysqlShop {
 protected:
  std::string step(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return must(it().write("", script)).step_id;
  }

  // Without a warning, so each definition is as the server prints it.
  void expect_reverted(const std::string& step) const {
    EXPECT_THAT(must(workspace().revert({step})).warnings, Not(Contains(HasSubstr("other words"))));
  }

  // As "table key: reason". A dry run finds the same, and neither changes anything.
  [[nodiscard]] std::vector<std::string> blockers(const std::string& step,
                                                  OnConflict choice = OnConflict::kStop) const {
    const std::string before = db.dump();
    const Conflicts found = conflicts_of(workspace().revert({step}, {.on_conflict = choice}));
    EXPECT_EQ(describe(conflicts_of(
                  workspace().revert({step}, {.on_conflict = choice, .dry_run = true}))),
              describe(found));
    EXPECT_EQ(db.dump(), before);
    std::vector<std::string> lines;
    for (const Conflict& conflict : found.listed) {
      std::string line = conflict.object;
      for (const Cell& cell : conflict.key) {
        if (const auto* number = std::get_if<std::int64_t>(&cell.value))
          line += " " + std::to_string(*number);
        if (const auto* text = std::get_if<std::string>(&cell.value)) line += " " + *text;
      }
      lines.push_back(line + ": " + conflict.reason);
    }
    return lines;
  }

  [[nodiscard]] Result<RollbackResult> roll_back_where(const std::string& condition) const {
    return workspace().rollback(id, {.selection = {.tables = {"orders"}, .where = condition}});
  }
};

TEST_F(MysqlMerge, UniqueKeysAreJudgedByCollationAndPrefixAlsoWithoutTransactions) {
  db.sql(
      "CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY) ENGINE = MyISAM; INSERT INTO tags VALUES "
      "('é');"
      "CREATE TABLE notes (id INT PRIMARY KEY, s TEXT, UNIQUE KEY start (s(3)));"
      "INSERT INTO notes VALUES (1, 'abcd'), (2, 'xyz')");
  const std::string bad =
      step("DELETE FROM tags; DELETE FROM notes; DELETE FROM customers WHERE id = 2");
  db.sql(
      "INSERT INTO tags VALUES ('E'); INSERT INTO notes VALUES (3, 'ABCe'), (4, 'xy');"
      "INSERT INTO customers (name) VALUES ('BO')");
  EXPECT_THAT(blockers(bad), UnorderedElementsAre(StartsWith("customers 2: the unique key 'name'"),
                                                  StartsWith("notes 1: the unique key 'start'"),
                                                  StartsWith("tags é: the primary key")));
}

TEST_F(MysqlMerge, OrphansAreFoundInTreesRebuiltAndExcludedTablesButOldOnesDoNotCount) {
  db.sql(
      "CREATE TABLE tree (id INT PRIMARY KEY, up INT, n INT, FOREIGN KEY (up) REFERENCES tree "
      "(id));"
      "CREATE TABLE log (customer INT, FOREIGN KEY (customer) REFERENCES customers (id));"
      "SET foreign_key_checks = 0; INSERT INTO tree VALUES (1, 99, 0)");
  update({}, {"log"});
  const std::string bad = step(
      "INSERT INTO tree VALUES (2, 1, 0); UPDATE tree SET n = 1 WHERE id = 1;"
      "INSERT INTO customers (name) VALUES ('Cy'); ALTER TABLE orders DROP total");
  db.sql(
      "INSERT INTO tree VALUES (3, 2, 0); INSERT INTO log VALUES (3); INSERT INTO orders VALUES "
      "(9, 3)");
  EXPECT_THAT(blockers(bad), UnorderedElementsAre(StartsWith("tree 3: the foreign key"),
                                                  StartsWith("log 3: the foreign key"),
                                                  StartsWith("orders 9: the foreign key")));
  db.sql(
      "UPDATE tree SET up = 1 WHERE id = 3; DELETE FROM log; UPDATE orders SET customer = 1 WHERE "
      "id = 9");
  expect_reverted(bad);
  EXPECT_EQ(db.sql("SELECT * FROM tree; SELECT * FROM orders WHERE id > 2"),
            "1|99|0\n3|1|0\n3|2|3.00\n9|1|NULL\n");
}

TEST_F(MysqlMerge, AParentInAnotherDatabaseIsLookedFor) {
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1), (2)");
  db.as_root("GRANT SELECT, REFERENCES ON " + other.name() + ".* TO {}");
  db.sql("CREATE TABLE c (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES " + other.name() +
         ".p (id)); INSERT INTO c VALUES (1), (2)");
  const std::string bad = step("DELETE FROM c");
  other.sql("DELETE FROM p WHERE id = 2");
  EXPECT_THAT(blockers(bad), ElementsAre(StartsWith("c 2: the foreign key")));
  db.sql("DROP TABLE c");
}

TEST_F(MysqlMerge, LaterRowsGetTheServersDefaultsOfColumnsThatReturn) {
  db.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) CHARACTER SET latin1 DEFAULT 'é\\t',"
      " f FLOAT DEFAULT 0.1, b BIT(3) DEFAULT b'101', u CHAR(36) DEFAULT (uuid()) UNIQUE,"
      " d DECIMAL(5, 2) NOT NULL DEFAULT 1); INSERT INTO t VALUES (1, 'a', 2, 0, 'u', 3)");
  const std::string bad = step("ALTER TABLE t DROP s, DROP f, DROP b, DROP u, DROP d");
  db.sql("INSERT INTO t VALUES (2), (3)");
  expect_reverted(bad);
  EXPECT_EQ(db.sql("SELECT id, hex(s), f, b + 0, length(u), d FROM t"),
            "1|61|2|0|1|3.00\n2|E909|0.1|5|36|1.00\n3|E909|0.1|5|36|1.00\n");
}

TEST_F(MysqlMerge, ColumnsWithFixedDefaultsReturnWithoutARebuild) {
  db.sql(
      "CREATE TABLE t (a INT NOT NULL DEFAULT 7, id INT PRIMARY KEY, b INT, c TEXT, d INT UNIQUE,"
      " f FLOAT DEFAULT 0.1); INSERT INTO t VALUES (7, 1, 1, 'c', 1, 0.1), (8, 2, 2, NULL, 2, 3)");
  const std::string bad =
      step("ALTER TABLE t DROP a, RENAME COLUMN b TO other, DROP c, DROP d, DROP f");
  db.sql("INSERT INTO t VALUES (3, 3)");
  const std::string before = db.dump();
  must(workspace().revert({bad}, {.dry_run = true}));
  EXPECT_EQ(db.dump(), before);
  EXPECT_THAT(must(workspace().revert({bad})).warnings, IsEmpty());
  EXPECT_EQ(db.sql("SELECT * FROM t"), "7|1|1|c|1|0.1\n8|2|2|NULL|2|3\n7|3|3|NULL|NULL|0.1\n");
}

TEST_F(MysqlMerge, ARowWithoutAPartitionIsAConflict) {
  db.sql(
      "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id)"
      " (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (20));"
      "INSERT INTO t VALUES (11)");
  const std::string deleted = step("DELETE FROM t");
  db.sql("ALTER TABLE t DROP PARTITION b");
  EXPECT_THAT(blockers(deleted), ElementsAre("t: Table has no partition for value 11"));
  const std::string added = step("ALTER TABLE t ADD PARTITION (PARTITION c VALUES LESS THAN (30))");
  db.sql("INSERT INTO t VALUES (25)");
  EXPECT_THAT(blockers(added), ElementsAre("t: Table has no partition for value 25"));
}

TEST_F(MysqlMerge, AValueThatNoLongerFitsIsNeverCut) {
  const std::string bad = step("ALTER TABLE customers MODIFY name VARCHAR(50)");
  db.sql("INSERT INTO customers (name) VALUES ('Cy'), (repeat('x', 21))");
  EXPECT_THAT(blockers(bad, OnConflict::kOverwrite),
              Contains("customers 4: its value does not fit the type varchar(20)"));
}

TEST_F(MysqlMerge, KeysOptionsProgramsAndTheOrderOfTriggersMergeOneByOne) {
  db.allow_triggers();
  const auto trigger = [](const std::string& name) {
    return "CREATE TRIGGER " + name +
           " BEFORE INSERT ON customers FOR EACH ROW SET NEW.name = " + "concat(NEW.name, '" +
           name + "');";
  };
  db.sql(
      trigger("z") + trigger("y") +
      "ALTER TABLE orders ADD KEY by_total (total), COMMENT 'old'; CREATE PROCEDURE p() SELECT 1");
  const std::string bad = step(
      "DROP TRIGGER z; DROP PROCEDURE p; ALTER TABLE orders DROP KEY by_total, COMMENT 'new';"
      "CREATE EVENT e ON SCHEDULE EVERY 1 YEAR DISABLE DO DO 1");
  db.sql(trigger("x") +
         "ALTER TABLE orders RENAME COLUMN total TO sum, ADD UNIQUE KEY pair (customer, id), "
         "ROW_FORMAT = COMPACT");
  expect_reverted(bad);
  EXPECT_EQ(db.sql("INSERT INTO customers VALUES (3, ''); SELECT name FROM customers WHERE id = 3;"
                   "CALL p(); SHOW EVENTS"),
            "zyx\n1\n");
  EXPECT_THAT(db.sql("SHOW CREATE TABLE orders"),
              AllOf(HasSubstr("KEY `by_total` (`sum`)"), HasSubstr("KEY `pair`"),
                    HasSubstr("ROW_FORMAT=COMPACT COMMENT='old'")));
}

TEST_F(MysqlMerge, ATriggerThatCannotBeSuspendedLeavesNoSecondTrace) {
  db.as_root(
      "USE {}; CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what INT);"
      "CREATE TRIGGER t AFTER UPDATE ON orders FOR EACH ROW INSERT INTO audit (what) VALUES "
      "(NEW.id)");
  const std::string bad = step("UPDATE orders SET total = 0 WHERE id = 1");
  db.sql("UPDATE orders SET total = 4 WHERE id = 3");
  expect_reverted(bad);
  EXPECT_EQ(db.sql("SELECT total FROM orders; SELECT * FROM audit"), "9.50\n20.00\n4.00\n2|3\n");
}

TEST_F(MysqlMerge, RowsKeepTheirTimeZonesAndTheTypesInTheirJson) {
  db.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, hour INT AS (hour(at)) STORED, j "
      "JSON, n INT);"
      "SET time_zone = '+05:00';"
      "INSERT INTO t (id, at, j, n) VALUES (1, '2020-01-01 07:00', json_array(DATE '2020-01-01'), "
      "1)");
  const std::string query =
      "SELECT id, hour, json_type(json_extract(j, '$[0]')), n FROM t WHERE id = 1";
  const std::string before = db.sql(query);
  const std::string bad = step("DELETE FROM t; ALTER TABLE t DROP n");
  db.sql("SET time_zone = '-03:00'; INSERT INTO t (id, at) VALUES (2, '2020-01-01 09:00')");
  expect_reverted(bad);
  EXPECT_EQ(db.sql(query + "; SELECT hour FROM t WHERE id = 2"), before + "9\n");
}

TEST_F(MysqlMerge, AConditionCanReadOtherTablesButNeverWrite) {
  db.as_root(
      "USE {};\nDELIMITER //\nCREATE FUNCTION wipe() RETURNS INT DETERMINISTIC"
      " BEGIN DELETE FROM customers; RETURN 1; END//");
  take_checkpoint();
  db.sql("UPDATE orders SET total = 0");
  const std::string changed = db.dump();
  for (const char* condition : {"wipe()", "1); DELETE FROM customers; SELECT (1", "1) OR (1",
                                "1 /*! ) OR (1 */", "nothing = 1"}) {
    EXPECT_THAT(roll_back_where(condition), fails_with(kInvalidArgument, "condition")) << condition;
  }
  EXPECT_EQ(db.dump(), changed);
  must(roll_back_where(
      "orders.total > 10 OR customer IN (SELECT id FROM customers WHERE name = 'bo') -- x"));
  EXPECT_EQ(db.sql("SELECT total FROM orders"), "0.00\n20.00\n3.00\n");
}

TEST_F(MysqlMerge, TriggersAndCountersBelongToTheirTables) {
  db.allow_triggers();
  take_checkpoint();
  db.sql(
      "INSERT INTO orders () VALUES (); CREATE TRIGGER t AFTER INSERT ON customers FOR EACH ROW DO "
      "0");
  std::vector<std::string> owners;
  for (const ObjectChange& object : changes_since(id).database.objects)
    owners.push_back(object.name + " " + object.table);
  EXPECT_THAT(owners, ElementsAre("orders.AUTO_INCREMENT orders", "t customers"));
}

TEST_F(MysqlMerge, AScriptReachesItsGoalInBothDirections) {
  db.allow_triggers();
  db.sql(
      "CREATE TABLE plain (s VARCHAR(9) CHARACTER SET latin1, b BLOB, j JSON) ENGINE = MyISAM;"
      "INSERT INTO plain VALUES ('é', X'000d0aff5c27', '[1.5, \"\\\\n\"]');"
      "CREATE TABLE parted (id INT) PARTITION BY HASH (id) PARTITIONS 2;"
      "CREATE TRIGGER t AFTER UPDATE ON orders FOR EACH ROW UPDATE customers SET name = rand()");
  take_checkpoint();
  db.sql(
      "UPDATE plain SET b = X'1a00'; UPDATE orders SET total = 1 WHERE id = 1;"
      "ALTER TABLE customers ADD rank_ INT NOT NULL DEFAULT 7 AFTER id, ADD KEY (rank_);"
      "UPDATE customers SET rank_ = 1 WHERE id = 2; CREATE VIEW v AS SELECT rank_ FROM customers;"
      "ALTER TABLE parted ADD PARTITION PARTITIONS 1;"
      "CREATE TABLE fresh (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 9;\n"
      "DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT ';;'; SELECT 2; END//");
  const std::string changed = db.dump();
  const std::string later = checkpoint("shop");
  db.sql(sh("agents diff --sql " + later + " " + id));
  EXPECT_EQ(db.dump(), original);
  const std::string script = sh("agents diff --sql " + id + " " + later);
  EXPECT_THAT(script, AllOf(HasSubstr("ADD COLUMN `rank_`"),
                            Not(HasSubstr("DROP TABLE IF EXISTS `customers`"))));
  db.sql(script);
  EXPECT_EQ(db.dump(), changed);
}

TEST_F(MysqlMerge, AScriptDropsAndFillsTheDatabaseThatItRunsIn) {
  take_checkpoint();
  db.destroy();
  const std::string gone = checkpoint("shop", true);
  db.as_root("CREATE DATABASE {} CHARACTER SET latin1");
  db.sql(sh("agents diff --sql " + gone + " " + id));
  EXPECT_EQ(db.dump(), original);
  db.sql(sh("agents diff --sql " + id + " " + gone));
  EXPECT_FALSE(db.exists());
}

// A client moves money between two rows and notes that, until the file `stop` is there.
class MysqlBusy : public MysqlMerge {
 protected:
  void run_beside_client(const std::string& commands) const {
    put("work.sql",
        "START TRANSACTION; UPDATE orders SET total = total + 1 WHERE id = 1;"
        "UPDATE orders SET total = total - 1 WHERE id = 2;"
        "INSERT INTO customers () VALUES (); COMMIT; SELECT 'ok';\n");
    sh("until [[ -e stop ]]; do cat work.sql; sleep 0.002; done | " + db.client() +
       " >said &\ntrap 'touch stop; wait' EXIT; until [[ -s said ]]; do sleep 0.01; done; " +
       commands);
    EXPECT_EQ(sh("sort -u said"), "ok\n");
  }

  [[nodiscard]] StepChanges last_step() const { return must(workspace().show("last")); }
};

TEST_F(MysqlBusy, AScriptThatCannotKeepOthersOutDoesNotClaimToBeIsolated) {
  sh("echo 'CREATE TABLE fresh (a INT)' | agents resource write shop/db");
  EXPECT_TRUE(last_step().step.isolated);
  sh("echo 'RENAME TABLE fresh TO stale' | agents resource write shop/db");
  EXPECT_FALSE(last_step().step.isolated);
}

TEST_F(MysqlBusy, AWriteToTheClientsOwnRowHoldsOnlyItsOwnCell) {
  db.sql("ALTER TABLE orders ADD note INT");
  run_beside_client(
      "echo 'UPDATE orders SET note = 1 WHERE id = 1' | agents resource write shop/db");
  const StepChanges last = last_step();
  EXPECT_TRUE(last.step.isolated);
  ASSERT_THAT(row_counts(last.changes), ElementsAre("orders +0 -0 ~1"));
  EXPECT_EQ(last.changes.resources.at(0).database.tables.at(0).rows.at(0).cells.size(), 1U);
  rollback(last.step.before);
  EXPECT_EQ(
      db.sql("SELECT total - 9.5 = (SELECT count(*) - 2 FROM customers), note FROM orders LIMIT 1"),
      "1|NULL\n");
}

TEST_F(MysqlBusy, AColumnThatIsDroppedUnderTheClientReturnsWithoutLosingItsWork) {
  db.sql("ALTER TABLE orders ADD note INT; UPDATE orders SET note = id");
  run_beside_client(
      "echo 'ALTER TABLE orders DROP note' | agents resource write shop/db; agents revert last "
      "--yes");
  EXPECT_EQ(db.sql("SELECT sum(note) FROM orders; SELECT round(total - 9.5) FROM orders LIMIT 1"),
            "6\n" + sh("wc -l <said"));
}

}  // namespace
}  // namespace agents::test
