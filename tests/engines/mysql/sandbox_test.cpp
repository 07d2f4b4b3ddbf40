#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

class MysqlSandbox : public MysqlShop {
 protected:
  // After each refusal the sandbox must be as it was, and at the end so must the database.
  void expect_refused(const std::vector<std::string>& scripts, ErrorCode code) {
    original = db.dump();
    auto sandbox = must(it().create_sandbox());
    must(sandbox->write("", "DELETE FROM orders"));
    for (const std::string& script : scripts) {
      EXPECT_THAT(sandbox->write("", script), fails_with(code)) << script;
      EXPECT_THAT(must(sandbox->query("SELECT * FROM orders")).rows, IsEmpty());
    }
    sandbox.reset();
    EXPECT_EQ(db.dump(), original);
  }
};

TEST_F(MysqlSandbox, RefusesWhatWouldEndItsTransaction) {
  db.sql("CREATE PROCEDURE finish() COMMIT");
  expect_refused({"DROP TABLE orders", "TRUNCATE orders", "/*!50000 CREATE TABLE a (x INT) */",
                  "SET autocommit = 1", "SET @a = 1, @@session.`autocommit` = 1", "CALL finish()",
                  "LOCK TABLES orders READ", "BEGIN NOT ATOMIC COMMIT; END",
                  "EXECUTE IMMEDIATE 'COMMIT'", "PREPARE p FROM 'COMMIT'", "XA END 'x'",
                  "ANALYZE TABLE orders", "/*!998877 DO */ DROP TABLE orders"},
                 kUnsupported);
}

TEST_F(MysqlSandbox, RefusesEveryWayToATableWithoutTransactions) {
  db.allow_triggers();
  db.sql(
      "CREATE TABLE log (x INT) ENGINE = MyISAM; CREATE VIEW log_view AS SELECT x FROM "
      "log;\nDELIMITER //\n"
      "CREATE PROCEDURE append() INSERT INTO log VALUES (1) //"
      "CREATE FUNCTION note() RETURNS INT DETERMINISTIC BEGIN CALL append(); RETURN 1; END //"
      "CREATE VIEW noting AS SELECT note() AS x //"
      "CREATE TRIGGER t AFTER UPDATE ON customers FOR EACH ROW CALL append() //");
  expect_refused(
      {"INSERT INTO log VALUES (1)", "INSERT log_view SET x = 1", "DO note()",
       "SELECT * FROM noting", "UPDATE orders JOIN (SELECT 1 WHERE 1) AS one, `LOG` SET x = 1",
       "UPDATE customers SET name = NULL",
       "SET sql_select_limit = 0; SAVEPOINT a; DELETE FROM log"},
      kUnsupported);
  const auto sandbox = must(it().create_sandbox());
  EXPECT_THAT(sandbox->query("SELECT note()"), fails_with(kReadOnly));
  EXPECT_THAT(must(sandbox->query("SELECT * FROM log")).rows, IsEmpty());
  db.sql("CREATE TABLE later (x INT) ENGINE = MyISAM");
  EXPECT_THAT(sandbox->write("", "INSERT INTO later VALUES (1)"), fails_with(kUnsupported));
}

TEST_F(MysqlSandbox, RefusesToReachBeyondTheDatabase) {
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE far (x INT) ENGINE = MyISAM");
  db.as_root("GRANT ALL ON " + other.name() + ".* TO {}");
  db.sql("CREATE VIEW near AS SELECT x FROM " + other.name() + ".far");
  expect_refused({"USE " + other.name(), "INSERT INTO `" + other.name() + "`.far VALUES (1)",
                  "INSERT INTO near VALUES (1)", "SET GLOBAL wait_timeout = DEFAULT",
                  "SELECT 1 INTO OUTFILE '" + path("out.txt").native() + "'",
                  "SELECT LOAD_FILE('" + path("in.txt").native() + "')"},
                 kPermissionDenied);
  EXPECT_EQ(other.sql("SELECT x FROM far"), "");
}

TEST_F(MysqlSandbox, ReadsQuotesAsTheSessionsModeDoes) {
  db.sql("CREATE TABLE log (x CHAR(5)) ENGINE = MyISAM");
  const auto sandbox = must(it().create_sandbox());
  must(sandbox->write("", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"));
  EXPECT_THAT(sandbox->write("", R"(UPDATE orders JOIN (SELECT '\') AS a, log SET x = '')"),
              fails_with(kUnsupported));
}

TEST_F(MysqlSandbox, AQueryInItLeavesNoTrace) {
  db.allow_triggers();
  db.sql(
      "DELIMITER //\nCREATE FUNCTION wipe() RETURNS INT DETERMINISTIC BEGIN DELETE FROM orders; "
      "RETURN 1; END "
      "//");
  const auto sandbox = must(it().create_sandbox());
  EXPECT_THAT(must(sandbox->query("SELECT wipe()")).rows, SizeIs(1));
  EXPECT_THAT(must(sandbox->query("SELECT * FROM orders")).rows, SizeIs(3));
}

TEST_F(MysqlSandbox, EndsWithItsConnection) {
  const auto sandbox = must(it().create_sandbox());
  db.as_root("KILL " + to_text(must(sandbox->query("SELECT CONNECTION_ID()")).rows.at(0).at(0)));
  EXPECT_THAT(sandbox->write("", "DELETE FROM orders"),
              fails_with(kIo, "the sandbox, which has ended"));
  EXPECT_EQ(db.dump(), original);
}

}  // namespace
}  // namespace agents::test
