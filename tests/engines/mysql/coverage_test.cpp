// What a checkpoint leaves out is named, and a rollback leaves it alone or refuses.

#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

using MysqlCoverage = MysqlShop;

TEST_F(MysqlCoverage, ExcludedRowsAndTheirCounterAreLeftAlone) {
  update({}, {"ord*"});
  EXPECT_THAT(take_checkpoint(), ElementsAre(HasSubstr("the rows of 'orders' are left out")));
  db.sql("INSERT INTO orders (customer) VALUES (2), (2); DELETE FROM orders WHERE id = 5");
  EXPECT_TRUE(changes_since(id).empty());
  original = db.dump();
  db.sql("UPDATE customers SET name = 'Al' WHERE id = 1; ALTER TABLE customers ADD x INT");
  expect_exact_rollback();
}

TEST_F(MysqlCoverage, WhatIsExcludedOnlyNowIsLeftAloneToo) {
  take_checkpoint();
  db.sql("DELETE FROM orders WHERE id = 1");
  original = db.dump();
  db.sql("UPDATE customers SET name = 'Al' WHERE id = 1");
  update({}, {"orders"});
  expect_exact_rollback();
}

TEST_F(MysqlCoverage, ARollbackRefusesToRebuildOrOrphanExcludedRows) {
  update({}, {"orders"});
  take_checkpoint();
  db.sql("INSERT INTO customers VALUES (3, 'Cy'); INSERT INTO orders (customer) VALUES (3)");
  expect_refused_rollback(kConflict, "refer to rows of 'customers'");
  db.sql("ALTER TABLE orders ADD x INT");
  expect_refused_rollback(kConflict, "the rows of 'orders'");
  db.sql("DELETE FROM orders");
  rollback(id);
  EXPECT_EQ(db.sql("SELECT count(*) FROM customers; SELECT count(*) FROM information_schema.columns"
                   " WHERE table_name = 'orders'"),
            "2\n3\n");
  EXPECT_EQ(db.sql("INSERT INTO orders (customer) VALUES (1); SELECT id FROM orders"), "5\n");
}

TEST_F(MysqlCoverage, ARoutineThatTheLoginCannotReadStays) {
  take_checkpoint();
  db.as_root("CREATE PROCEDURE {}.roots() SELECT 1");
  original = db.dump();
  db.sql("DELETE FROM orders");
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              AllOf(Contains(HasSubstr("procedure 'roots' was left alone")),
                    Contains(HasSubstr("procedure 'roots' is not covered"))));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlCoverage, WhatTheCheckpointCouldNotSeeIsNotTakenForNew) {
  db.sql("CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM orders");
  db.as_root("REVOKE EVENT ON {}.* FROM {}");
  EXPECT_THAT(take_checkpoint(), Contains(HasSubstr("may not see all events")));
  db.as_root("GRANT EVENT ON {}.* TO {}; DELETE FROM {}.orders");
  rollback(id);
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlCoverage, ADatabaseThatHoldsSomethingUncoveredIsNotDropped) {
  db.destroy();
  id = checkpoint("shop", true);
  db.as_root("CREATE DATABASE {}; CREATE PROCEDURE {}.roots() SELECT 1");
  expect_refused_rollback(kConflict, "procedure 'roots'");
}

TEST_F(MysqlCoverage, AMissingPrivilegeIsFoundBeforeTheFirstStep) {
  db.sql("CREATE VIEW names AS SELECT name FROM customers");
  take_checkpoint();
  db.sql("DELETE FROM orders; DROP VIEW names");
  db.as_root("REVOKE CREATE VIEW, INSERT ON {}.* FROM {}");
  expect_refused_rollback(kPermissionDenied, "GRANT CREATE VIEW, INSERT ON");
}

TEST_F(MysqlCoverage, AnotherDefinerNeedsALoginThatMayNameIt) {
  db.as_root("CREATE TRIGGER {}.t BEFORE INSERT ON {}.orders FOR EACH ROW SET NEW.total = 0");
  take_checkpoint();
  db.sql("DROP TABLE orders");
  expect_refused_rollback(kPermissionDenied, "trigger 't': the definer is 'root@localhost'");
  db.as_root(MysqlDatabase::is_mariadb() ? "GRANT SET USER ON *.* TO {}"
                                         : "GRANT SET_ANY_DEFINER, SYSTEM_USER ON *.* TO {}");
  db.allow_triggers();
  expect_exact_rollback();
}

TEST_F(MysqlCoverage, PrivilegesMayComeFromARoleAndAPattern) {
  take_checkpoint();
  db.sql("DROP TABLE orders");
  db.as_root(
      "CREATE ROLE role{}; GRANT ALL ON `{}%`.* TO role{}; GRANT role{} TO {}; REVOKE ALL ON {}.* "
      "FROM {};"
      "SET DEFAULT ROLE role{} " +
      std::string(MysqlDatabase::is_mariadb() ? "FOR" : "TO") + " {}");
  expect_exact_rollback();
}

TEST_F(MysqlCoverage, AViewThatADroppedTableBrokeIsNoObstacle) {
  db.sql("CREATE VIEW totals AS SELECT total FROM orders");
  take_checkpoint();
  db.sql("DROP TABLE orders");
  EXPECT_THAT(must(it().create_checkpoint()).warnings,
              Contains(HasSubstr("view 'totals' is broken")));
  expect_exact_rollback();
  must(workspace().undo("shop"));
  EXPECT_EQ(db.sql("SHOW TABLES"), "customers\ntotals\n");
}

TEST_F(MysqlCoverage, AMergeTableKeepsNoRowsOfItsOwn) {
  db.sql(
      "CREATE TABLE part (x INT) ENGINE = MyISAM; INSERT INTO part VALUES (1);"
      "CREATE TABLE whole (x INT) ENGINE = MERGE UNION = (part) INSERT_METHOD = LAST");
  EXPECT_THAT(take_checkpoint(), Contains(HasSubstr("table 'whole' are not covered")));
  db.sql("INSERT INTO whole VALUES (2)");
  expect_exact_rollback();
}

// MySQL has neither sequences nor versioned tables, and runs these two with what it has instead.
TEST_F(MysqlCoverage, ASequenceGoesOnWhereItStood) {
  db.sql(
      "/*M! CREATE SEQUENCE numbers START WITH 10 INCREMENT BY 5 NOCACHE */;"
      "CREATE TABLE t (n INT /*M! DEFAULT nextval(numbers) */ /*!80000 AUTO_INCREMENT */ PRIMARY "
      "KEY);"
      "INSERT INTO t VALUES (), ()");
  take_checkpoint();
  for (const char* change :
       {"INSERT INTO t VALUES ()", "DROP TABLE t; /*M! ALTER SEQUENCE numbers INCREMENT BY 1 */"}) {
    db.sql(change);
    expect_exact_rollback();
  }
  EXPECT_EQ(db.sql("INSERT INTO t VALUES (); SELECT max(n) FROM t"),
            MysqlDatabase::is_mariadb() ? "20\n" : "3\n");
}

// MySQL keeps no history, so there the same table may be rebuilt.
TEST_F(MysqlCoverage, OnlyATableWithoutAHistoryIsRebuilt) {
  const bool versioned = MysqlDatabase::is_mariadb();
  db.sql(
      "CREATE TABLE t (id INT PRIMARY KEY, n INT) /*M! WITH SYSTEM VERSIONING */;"
      "INSERT INTO t VALUES (1, 1); UPDATE t SET n = 2");
  EXPECT_THAT(take_checkpoint(),
              Contains(HasSubstr("history of the table 't'")).Times(versioned ? 1 : 0));
  db.sql("UPDATE t SET n = 3");
  expect_exact_rollback();
  EXPECT_EQ(db.sql("SELECT n FROM t /*M! FOR SYSTEM_TIME ALL ORDER BY row_start */"),
            versioned ? "1\n2\n3\n2\n" : "2\n");
  db.sql("/*M! SET system_versioning_alter_history = KEEP */; ALTER TABLE t ADD x INT");
  if (versioned) {
    expect_refused_rollback(kConflict, "the history of 't'");
  } else {
    expect_exact_rollback();
  }
}

TEST_F(MysqlCoverage, LibrariesHistogramsAndReadOnlyAreSeenAndRestored) {
  const std::string extras =
      "/*!90200 CREATE LIBRARY lib LANGUAGE JAVASCRIPT AS $$ export const one = 1 $$ */;"
      "/*!80000 ANALYZE TABLE orders UPDATE HISTOGRAM ON total WITH 4 BUCKETS */;"
      "ALTER SCHEMA /*!80000 READ ONLY = 1 */ /*M! COMMENT 'frozen' */";
  const std::string look =
      "SHOW CREATE DATABASE " + db.name() +
      "; /*!90200 SELECT library_name FROM information_schema.libraries */;"
      "/*!80000 SELECT column_name FROM information_schema.column_statistics */";
  const std::string bare = db.sql(look);
  take_checkpoint();
  db.sql("ALTER TABLE orders ADD x INT;" + extras);
  const std::string furnished = db.sql(look);
  EXPECT_THAT(changes_since(id).database.objects, SizeIs(MysqlDatabase::is_mariadb() ? 2 : 4));
  expect_exact_rollback();
  EXPECT_EQ(db.sql(look), bare);
  must(workspace().undo("shop"));
  EXPECT_EQ(db.sql(look), furnished);
}

}  // namespace
}  // namespace agents::test
