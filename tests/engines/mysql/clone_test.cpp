#include "agents/database_handler.hpp"
#include "base/text.hpp"
#include "engines/mysql/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

// Each names the database, which `{}` stands for.
constexpr const char* kQualifiedPrograms = R"(
CREATE TABLE audit (what VARCHAR(20));
CREATE TABLE {} (id INT); INSERT INTO {} VALUES (4);
CREATE FUNCTION headcount() RETURNS INT READS SQL DATA RETURN (SELECT count(*) FROM {}.customers);
CREATE VIEW totals AS SELECT {}.headcount() AS n, sum(total) AS total FROM `{}`.orders;
CREATE FUNCTION namesake() RETURNS INT READS SQL DATA
  RETURN (SELECT max({}.id) FROM {}, {}.customers);
CREATE TRIGGER {}.gone BEFORE DELETE ON {}.customers FOR EACH ROW
  INSERT INTO `{}`.audit VALUES ('{}.');
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00' DO DELETE FROM {}.audit;
CREATE EVENT asleep ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00' DISABLE DO DO 1;
SET sql_mode = 'ANSI_QUOTES';
CREATE PROCEDURE wipe() DELETE FROM "{}".orders;
ALTER DATABASE COLLATE utf8mb4_bin;
/*M! CREATE SEQUENCE numbers NOCACHE */; /*M! CREATE TABLE bills (n INT DEFAULT nextval({}.numbers)) */;
)";

class MysqlClone : public MysqlShop {
 protected:
  void SetUp() override {
    MysqlShop::SetUp();
    db.allow_clones();
  }

  void TearDown() override {
    for (const SandboxInfo& each : must(workspace().list_sandboxes())) {
      must(workspace().discard_sandbox(each.name));
    }
    EXPECT_EQ(clones(), "");
  }

  [[nodiscard]] std::string named(const std::string& script) const {
    return replace_all(script, "{}", db.name());
  }

  [[nodiscard]] std::string clones() const {
    return std::string(trim(db.as_root("SHOW DATABASES LIKE '{}_%'")));
  }

  void create() {
    original = db.dump();
    sandbox = must(workspace().create_sandbox("shop/db"));
    EXPECT_THAT(sandbox.warnings, Not(Contains(HasSubstr("not exact"))));
    EXPECT_TRUE(must(workspace().diff_sandbox(sandbox.name)).empty());
  }

  // As another program, which nothing keeps from the original.
  [[nodiscard]] std::string in_clone(const std::string& script) const {
    return db.sql("USE " + clones() + ";\n" + script);
  }

  void expect_refused(ErrorCode code, const std::string& text) const {
    EXPECT_THAT(workspace().create_sandbox("shop/db"), fails_with(code, text));
    EXPECT_EQ(clones(), "");
  }

  SandboxInfo sandbox;
};

TEST_F(MysqlClone, ItsProgramsWorkOnItAndItsEventsRest) {
  db.allow_triggers();
  db.sql(named(kQualifiedPrograms));
  create();
  EXPECT_EQ(sandbox.address,
            named("mysql://{}@127.0.0.1:") + MysqlDatabase::port() + "/" + clones());
  EXPECT_EQ(
      in_clone("DELETE FROM customers WHERE id = 1; SELECT * FROM totals; CALL wipe();"
               "SELECT * FROM audit; SELECT count(*), namesake() FROM orders;"
               "/*M! INSERT INTO bills VALUES () */; SELECT count(*) FROM information_schema.events"
               " WHERE event_schema = DATABASE() AND status = 'ENABLED'"),
      named("1|3.00\n{}.\n0|4\n0\n"));
  must(
      resource(sandbox.name).write("", "DELETE FROM customers; CALL wipe(); SELECT * FROM totals"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlClone, ACommitLeavesTheClonesNameBehind) {
  db.allow_triggers();
  db.sql(named(kQualifiedPrograms));
  create();
  const std::string script =
      "DELETE FROM customers WHERE id = 1; ALTER TABLE customers ADD note TEXT;"
      "CREATE VIEW fresh AS SELECT {}.headcount() AS n FROM {}.orders; ALTER EVENT nightly COMMENT "
      "'x';"
      "CREATE PROCEDURE tidy() DELETE FROM {}.audit;";
  EXPECT_EQ(in_clone(replace_all(script, "{}", clones())), "");
  must(workspace().commit_sandbox(sandbox.name));
  const std::string committed = db.dump();
  must(workspace().undo("shop"));
  EXPECT_EQ(db.dump(), original);
  db.sql(named(script));
  EXPECT_EQ(db.dump(), committed);
}

TEST_F(MysqlClone, ARollbackInItKeepsItsProgramsAtHome) {
  db.allow_triggers();
  db.sql(named(kQualifiedPrograms));
  create();
  must(resource(sandbox.name)
           .write("", "DROP PROCEDURE wipe; DROP EVENT nightly; DROP VIEW totals"));
  EXPECT_THAT(must(workspace().undo(sandbox.name)).warnings, Not(Contains(HasSubstr("restored"))));
  EXPECT_TRUE(must(workspace().diff_sandbox(sandbox.name)).empty());
  EXPECT_EQ(in_clone("CALL wipe(); SELECT * FROM totals"), "2|NULL\n");
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlClone, SqlInItCannotReachTheOriginal) {
  update({{"connection_string", {db.location()}}});
  create();
  for (const char* script :
       {"USE {}", "DELETE FROM {}.orders", "DROP DATABASE {}", "RENAME TABLE orders TO {}.more",
        "CREATE PROCEDURE p() DROP DATABASE {}", "CREATE VIEW v AS SELECT * FROM {}.orders",
        "SET @s = concat('DELETE FROM {}', '.orders'); PREPARE p FROM @s; EXECUTE p"}) {
    EXPECT_THAT(resource(sandbox.name).write("", named(script)),
                fails_with(kPermissionDenied, "names the database"))
        << script;
  }
  must(resource(sandbox.name).write("", "DELETE FROM orders"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlClone, HoldsExcludedRowsAndNeverCommitsThem) {
  update({}, {"orders"});
  create();
  EXPECT_EQ(
      in_clone("DELETE FROM orders WHERE id < 3; UPDATE customers SET name = 'Al' WHERE id = 1;"
               "SELECT id FROM orders"),
      "3\n");
  must(workspace().commit_sandbox(sandbox.name, {.keep = true}));
  EXPECT_EQ(db.sql("SELECT count(*), min(name) FROM orders, customers"), "6|Al\n");
  EXPECT_EQ(in_clone("DROP TABLE orders"), "");
  EXPECT_THAT(workspace().commit_sandbox(sandbox.name), fails_with(kConflict, "rows of 'orders'"));
}

TEST_F(MysqlClone, RefusesWhatItCouldNotCopyOrKeepApart) {
  db.sql(named("CREATE PROCEDURE p() PREPARE s FROM 'DELETE FROM `{}`.orders'"));
  expect_refused(kUnsupported, "builds SQL");
  db.sql("DROP PROCEDURE p; CREATE PROCEDURE p() DELETE FROM " + to_upper(db.name()) + ".orders");
  expect_refused(kUnsupported, "letter case");
  db.sql(
      "DROP PROCEDURE p; CREATE TABLE t (x INT); CREATE VIEW v AS SELECT x FROM t; DROP TABLE t");
  expect_refused(kUnsupported, "view 'v' cannot be cloned");
  db.as_root("CREATE OR REPLACE VIEW {}.v AS SELECT 1");
  expect_refused(kPermissionDenied, "ON *.* TO");
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE far (x INT PRIMARY KEY)");
  db.as_root("DROP VIEW {}.v; CREATE TABLE {}.t (x INT, FOREIGN KEY (x) REFERENCES " +
             other.name() + ".far (x))");
  expect_refused(kUnsupported, "foreign key");
  db.sql("DROP TABLE t");
}

TEST_F(MysqlClone, NamesTheGrantThatItLacks) {
  db.as_root(R"(REVOKE ALL ON `{}\_sandbox\_%`.* FROM {})");
  const auto refused = workspace().create_sandbox("shop/db");
  ASSERT_THAT(refused, fails_with(kPermissionDenied, "GRANT"));
  db.as_root(refused.error().hint.substr(refused.error().hint.find("GRANT")));
  create();
}

TEST_F(MysqlClone, DiscardWaitsOnlyForTransactionsAndAcceptsADatabaseThatIsGone) {
  options.lock_timeout = std::chrono::seconds(1);
  restart();
  create();
  OtherConnection application(*this, db);
  ASSERT_EQ(application.run("BEGIN; DELETE FROM " + clones() + ".orders;"), "");
  EXPECT_THAT(workspace().discard_sandbox(sandbox.name), fails_with(kBusy, "end its transaction"));
  application.run("COMMIT;");
  must(workspace().discard_sandbox(sandbox.name));
  create();
  db.as_root("DROP DATABASE " + clones());
}

TEST_F(MysqlClone, OnlyACloneCanBeRemoved) {
  HandlerConfig config{.settings = settings_of(db)};
  config.settings["clone_of"] = "shop";
  EXPECT_THAT(must(DatabaseResourceHandler::create("mysql", config))->remove_clone({}),
              fails_with(kInvalidArgument, "not a sandbox"));
  EXPECT_TRUE(db.exists());
}

}  // namespace
}  // namespace agents::test
