#include "engines/mysql/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

using MysqlScript = MysqlShop;

TEST_F(MysqlScript, TheEnginesOwnDumpLoads) {
  db.allow_triggers();
  db.sql(R"(CREATE TABLE files (body BLOB, name VARCHAR(9) CHARACTER SET latin1) ENGINE = MyISAM;
            INSERT INTO files VALUES (x'00ff27c3285c0d0a1a', 'café');
            CREATE VIEW names AS SELECT name FROM customers;
            CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM files;
DELIMITER //
            CREATE TRIGGER clip BEFORE INSERT ON orders FOR EACH ROW BEGIN SET @a = ';'; SET NEW.total = 1; END //
            CREATE FUNCTION unit() RETURNS INT DETERMINISTIC BEGIN DECLARE x INT DEFAULT 1; RETURN x; END //)");
  const std::string rows =
      "SELECT hex(body), hex(name) FROM files; SELECT * FROM orders; SELECT unit();"
      "SELECT * FROM names ORDER BY 1; INSERT INTO orders (total) VALUES (5);"
      "SELECT * FROM orders WHERE id = 4; SELECT count(*) FROM information_schema.events";
  sh(db.dump_command() + " >plain.sql; " + db.dump_command() +
     " --databases --add-drop-database --no-autocommit >whole.sql");
  const std::string expected = db.sql(rows);
  db.sql("DROP TABLE files, orders; DROP FUNCTION unit; DROP EVENT nightly");
  sh("agents resource write shop/db --file plain.sql");
  EXPECT_EQ(db.sql(rows), expected);
  db.destroy();
  sh("agents resource write shop/db --file whole.sql");
  EXPECT_EQ(db.sql(rows), expected);
}

TEST_F(MysqlScript, AFailureAfterDdlSaysHowFarItGot) {
  EXPECT_THAT(it().write("",
                         "CREATE TABLE a (x INT);\nINSERT INTO a VALUES (1);\nBEGIN;\n"
                         "INSERT INTO a VALUES (2);\nINSERT INTO nowhere VALUES (3);\nCOMMIT"),
              fails_with(kEngine, "applied up to line 2 (2 statements); correct"));
  EXPECT_EQ(db.sql("SELECT x FROM a"), "1\n");
  // Even DDL that fails has committed what came before it.
  EXPECT_THAT(it().write("", "BEGIN;\nDELETE FROM a;\nCREATE TABLE a (x INT);\nCOMMIT"),
              fails_with(kEngine, "applied up to line 2"));
  EXPECT_EQ(db.sql("SELECT x FROM a"), "");
  EXPECT_THAT(it().write("", "ALTER TABLE nowhere ADD y INT"),
              fails_with(kEngine, "nothing was applied"));
}

TEST_F(MysqlScript, AFailureOnATableWithoutTransactionsIsNotCalledHarmless) {
  db.allow_triggers();
  EXPECT_THAT(
      it().write(
          "", "CREATE TABLE m (x INT PRIMARY KEY) ENGINE = MyISAM;\nINSERT INTO m VALUES (1), (1)"),
      fails_with(kEngine, "from line 2 on it may have been applied in part"));
  db.sql("CREATE TRIGGER t AFTER DELETE ON orders FOR EACH ROW INSERT INTO m VALUES (OLD.id + 1)");
  original = db.dump();
  EXPECT_THAT(it().write("", "BEGIN;\nDELETE FROM orders;\nSELECT nonsense;\nCOMMIT"),
              fails_with(kEngine, "from line 2 on it may have been applied in part"));
  // With GTIDs, the server refuses the DELETE itself.
  if (MysqlDatabase::is_mariadb()) must(workspace().undo("shop"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlScript, CountsOnlyTheRowsThatChanged) {
  EXPECT_THAT(sh("echo 'UPDATE orders SET customer = 1' | agents resource write shop/db 2>&1"),
              HasSubstr("changed 1 row"));
}

TEST_F(MysqlScript, DeepNestingTakesNoMoreThanItsLength) {
  db.allow_clones();
  for (const char* opening : {"SET STATEMENT max_statement_time = 1 FOR ", "BEGIN NOT ATOMIC "}) {
    std::string script;
    for (int i = 0; i < 40'000; ++i) script += opening;
    put("deep.sql", script + "DO 1");
    const Finished finished =
        run("[[ -v TSAN_OPTIONS ]] || ulimit -t 20; agents resource write shop/db --dry-run --file "
            "deep.sql");
    EXPECT_EQ(finished.status, 1) << finished.err.substr(0, 500);
  }
}

TEST_F(MysqlScript, WithoutDdlItIsAllOrNothing) {
  db.sql("CREATE TABLE m (x INT) ENGINE = MyISAM");
  original = db.dump();
  for (const std::string middle :
       {"COMMIT", "SET foreign_key_checks = 0", "CREATE TEMPORARY TABLE t (x INT)",
        "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
        "UPDATE customers SET name = (SELECT max(x) FROM m)"}) {
    EXPECT_THAT(it().write("", "DELETE FROM orders; " + middle + "; DELEET FROM customers"),
                AllOf(fails_with(kEngine, "DELEET"), fails_with(kEngine, "nothing was applied")));
    EXPECT_EQ(db.dump(), original);
  }
}

TEST_F(MysqlScript, ARollbackThatWouldNotWorkIsRefusedBeforehand) {
  EXPECT_THAT(it().write("", "BEGIN;\nDROP TABLE orders;\nROLLBACK"),
              fails_with(kInvalidArgument, "the ROLLBACK on line 3 would not take this back"));
  must(it().write("", "SET autocommit = 0; DELETE FROM orders; ROLLBACK"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlScript, CallsAProcedureThatGivesSeveralResults) {
  const WriteResult result =
      must(it().write("",
                      "CREATE PROCEDURE p() BEGIN SELECT 1; DELETE FROM orders; SELECT 2; END; "
                      "CALL p(); DELETE FROM customers"));
  EXPECT_EQ(result.statements, 3);
  EXPECT_EQ(db.sql("SELECT count(*) FROM orders; SELECT count(*) FROM customers"), "0\n0\n");
}

TEST_F(MysqlScript, NamesAClientCommandAndAnotherDatabase) {
  EXPECT_THAT(it().write("", "DELETE FROM orders;\nsource more.sql"),
              fails_with(kUnsupported, "'source'"));
  const MysqlDatabase other(*this, "other");
  db.as_root("GRANT ALL ON " + other.name() + ".* TO {}");
  EXPECT_THAT(must(it().write("", "USE " + other.name() + "; CREATE TABLE a (x INT)")).warnings,
              Contains(HasSubstr("used the database '" + other.name())));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlScript, ALockedRowFailsItAsBusy) {
  OtherConnection app(*this, db);
  app.run("BEGIN; UPDATE customers SET name = 'Al' WHERE id = 1");
  EXPECT_THAT(it().write("", "DELETE FROM orders; DELETE FROM customers"),
              fails_with(kBusy, "--lock-timeout"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlScript, DeleteDropsAViewButNoParent) {
  db.sql("CREATE VIEW names AS SELECT name FROM customers");
  EXPECT_TRUE(must(it().remove("names")).existed);
  EXPECT_THAT(it().remove("customers"), fails_with(kEngine, "foreign key"));
  EXPECT_EQ(db.dump(), original);
}

}  // namespace
}  // namespace agents::test
