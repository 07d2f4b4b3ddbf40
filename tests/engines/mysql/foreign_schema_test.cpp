// A schema that root has loaded, used through an application's login.

#include "base/text.hpp"
#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

using testing::Each;
using testing::EndsWith;
using testing::Field;
using testing::UnorderedElementsAre;

constexpr const char* kAudit = R"(
CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what VARCHAR(20));
CREATE TABLE tally (n INT); INSERT INTO tally VALUES (0);
CREATE TRIGGER added AFTER INSERT ON orders FOR EACH ROW INSERT INTO audit (what) VALUES ('added');
CREATE TRIGGER changed AFTER UPDATE ON orders FOR EACH ROW INSERT INTO audit (what) VALUES ('changed');
CREATE TRIGGER gone AFTER DELETE ON orders FOR EACH ROW INSERT INTO audit (what) VALUES ('gone');
CREATE TRIGGER counted AFTER INSERT ON audit FOR EACH ROW UPDATE tally SET n = n + 1;
UPDATE orders SET total = 10 WHERE id = 1;
)";

class MysqlForeignSchema : public MysqlShop {
 protected:
  void load(const std::string& script) const { db.as_root("USE {};" + script); }

  // The setting would be the whole server's, so the privilege that makes up for it stands in.
  void mend(const std::string& fix) const {
    db.as_root(replace_all(fix, "SET GLOBAL log_bin_trust_function_creators = 1",
                           "GRANT SUPER ON *.* TO {}"));
  }

  std::vector<std::string> roll_back_the_rest() const {
    return must(workspace().rollback(id, {.skip_unrestorable = true})).warnings;
  }
};

TEST_F(MysqlForeignSchema, WhatItsTriggersWriteInARollbackIsTakenBackToo) {
  load(kAudit);
  take_checkpoint();
  for (const char* change :
       {"UPDATE orders SET total = 0 WHERE id = 2", "DELETE FROM customers WHERE id = 1",
        "INSERT INTO orders (total) VALUES (1); TRUNCATE audit",
        "ALTER TABLE orders ADD x INT; ALTER TABLE audit ADD y INT; DELETE FROM orders"}) {
    SCOPED_TRACE(change);
    db.sql(change);
    EXPECT_THAT(must(rehearse()), IsEmpty());
    expect_exact_rollback();
  }
}

TEST_F(MysqlForeignSchema, ATableThatATriggerKeepsInStepIsWrittenAfterItsSource) {
  load(
      "CREATE TABLE a_copy (id INT PRIMARY KEY) SELECT id FROM orders;"
      "CREATE TRIGGER i AFTER INSERT ON orders FOR EACH ROW INSERT INTO a_copy VALUES (NEW.id);"
      "CREATE TRIGGER d AFTER DELETE ON orders FOR EACH ROW DELETE FROM a_copy WHERE id = OLD.id");
  take_checkpoint();
  db.sql("DELETE FROM orders WHERE id < 3");
  expect_exact_rollback();
}

TEST_F(MysqlForeignSchema, ARowThatATriggerStampsReturnsByTheOtherWay) {
  load(
      "CREATE TRIGGER i BEFORE INSERT ON customers FOR EACH ROW SET NEW.name = left(uuid(), 20);"
      "CREATE TRIGGER u BEFORE UPDATE ON orders FOR EACH ROW SET NEW.total = OLD.total + 1");
  take_checkpoint();
  db.sql("DELETE FROM customers WHERE id = 2; UPDATE orders SET customer = NULL");
  expect_exact_rollback();
}

TEST_F(MysqlForeignSchema, ATriggerThatSpoilsEveryWayIsRefusedWithTheGrantThatMendsIt) {
  load(kAudit);
  load("CREATE TRIGGER kept BEFORE DELETE ON audit FOR EACH ROW SIGNAL SQLSTATE '45000'");
  take_checkpoint();
  db.sql("UPDATE orders SET total = 0; UPDATE customers SET name = 'Al' WHERE id = 1");
  expect_refused_rollback(kPermissionDenied, "cannot be suspended, since the definer is 'root@");
  const auto refused = rehearse();
  ASSERT_FALSE(refused);
  const std::string& hint = refused.error().hint;
  EXPECT_THAT(hint, EndsWith("--skip-unrestorable"));
  const std::size_t grant = hint.find("GRANT");
  mend(hint.substr(grant, hint.rfind(';') - grant));
  expect_exact_rollback();
}

TEST_F(MysqlForeignSchema, ATriggerThatWritesBeyondTheTransactionNeverFires) {
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE orders (total INT); INSERT INTO orders VALUES (0)");
  const std::string far = other.name() + ".orders";
  load(
      "CREATE TABLE log (x INT) ENGINE = MyISAM; CREATE VIEW logged AS SELECT x FROM log;"
      "CREATE PROCEDURE hidden() INSERT INTO " +
      far + " VALUES (1)");
  std::vector<std::string> bodies = {
      "INSERT " + far + " VALUES (1)", "CALL hidden()",
      "UPDATE customers, " + far + " AS o SET o.total = o.total + 1"};
  // With GTIDs, MySQL lets no statement write both kinds of table.
  if (MysqlDatabase::is_mariadb()) bodies.emplace_back("INSERT INTO logged VALUES (1)");
  for (const std::string& body : bodies) {
    SCOPED_TRACE(body);
    load("DROP TRIGGER IF EXISTS g; CREATE TRIGGER g AFTER DELETE ON orders FOR EACH ROW " + body);
    take_checkpoint();
    db.sql("UPDATE orders SET total = total + 1");
    expect_exact_rollback();
    db.sql("INSERT INTO orders (total) VALUES (1)");
    const std::string elsewhere = other.dump();
    expect_refused_rollback(kPermissionDenied, "could not be taken back");
    EXPECT_EQ(other.dump(), elsewhere);
    EXPECT_THAT(diagnose(),
                Contains(AllOf(Field(&Finding::object, "g"), Field(&Finding::fatal, true))));
  }
}

TEST_F(MysqlForeignSchema, WhatCannotBeMadeAgainNeedNotKeepTheTablesAway) {
  load(
      "CREATE VIEW names AS SELECT name FROM customers;"
      "CREATE TRIGGER g BEFORE INSERT ON orders FOR EACH ROW SET @a = 1");
  db.sql("CREATE VIEW totals AS SELECT total FROM orders");
  take_checkpoint();
  load("DROP VIEW names, totals; DROP TABLE orders; DELETE FROM customers");
  expect_refused_rollback(kPermissionDenied, "--skip-unrestorable");
  EXPECT_THAT(roll_back_the_rest(),
              UnorderedElementsAre(HasSubstr("view 'names' was not restored"),
                                   HasSubstr("trigger 'g' was not restored")));
  EXPECT_THAT(changes_since(id).database.objects, SizeIs(2));
  load(
      "CREATE VIEW names AS SELECT name FROM customers;"
      "CREATE TRIGGER g BEFORE INSERT ON orders FOR EACH ROW SET @a = 1");
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlForeignSchema, ATableIsLeftIfItsRebuildWouldLoseATrigger) {
  load("CREATE TRIGGER g BEFORE INSERT ON orders FOR EACH ROW SET @a = 1");
  take_checkpoint();
  db.sql("ALTER TABLE orders DROP total");
  original = db.dump();
  db.sql("UPDATE customers SET name = 'Al' WHERE id = 1");
  expect_refused_rollback(kPermissionDenied, "trigger 'g'");
  EXPECT_THAT(roll_back_the_rest(), ElementsAre(HasSubstr("table 'orders' was not restored")));
  EXPECT_EQ(db.dump(), original);
}

// MariaDB keeps a trigger's text, in which a rename leaves the table's name quoted.
TEST_F(MysqlForeignSchema, ARenamedTableTakesItsTriggersAlong) {
  load("CREATE TRIGGER g BEFORE INSERT ON `orders` FOR EACH ROW SET @a = 1");
  take_checkpoint();
  db.sql("RENAME TABLE orders TO sales; UPDATE sales SET total = 0");
  expect_exact_rollback();
  load("CREATE TRIGGER h BEFORE INSERT ON customers FOR EACH ROW SET @a = 1");
  take_checkpoint();
  db.sql("RENAME TABLE customers TO people");
  EXPECT_THAT(roll_back_the_rest(), SizeIs(MysqlDatabase::is_mariadb() ? 1 : 0));
  EXPECT_EQ(db.sql("INSERT INTO customers VALUES (); SELECT @a"), "1\n");
}

TEST_F(MysqlForeignSchema, ATableIsLeftIfATriggerKeepsItsRowsAway) {
  load("CREATE TRIGGER kept BEFORE DELETE ON orders FOR EACH ROW SIGNAL SQLSTATE '45000'");
  take_checkpoint();
  db.sql("INSERT INTO orders (total) VALUES (1)");
  original = db.dump();
  db.sql("INSERT INTO customers (name) VALUES ('Cy')");
  EXPECT_THAT(roll_back_the_rest(), ElementsAre(HasSubstr("table 'orders' was not restored")));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlForeignSchema, ADryRunOfAnInsertNeedsNoGrantAndLeavesNoTrace) {
  load(kAudit);
  original = db.dump();
  const WriteResult result =
      must(it().write("", "INSERT INTO orders (customer) VALUES (1), (2)", {.dry_run = true}));
  EXPECT_THAT(result.changes->database.tables, SizeIs(3));
  EXPECT_THAT(it().write("", "INSERT INTO orders (customer) VALUES (1), (9)", {.dry_run = true}),
              fails_with(kEngine, "foreign key"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlForeignSchema, EachFindingAppliesAndItsFixMendsIt) {
  EXPECT_THAT(take_checkpoint(), IsEmpty());
  EXPECT_THAT(diagnose(), IsEmpty());
  load(kAudit);
  load("CREATE VIEW names AS SELECT name FROM customers; CREATE PROCEDURE p() DO 1");
  EXPECT_THAT(diagnose(),
              AllOf(Contains(Field(&Finding::problem, HasSubstr("view 'names'"))),
                    Contains(Field(&Finding::problem, HasSubstr("trigger 'gone'"))),
                    Contains(Field(&Finding::object, "p")), Each(Field(&Finding::fatal, false))));
  db.as_root("REVOKE UPDATE, EVENT, DROP ON {}.* FROM {}");
  EXPECT_THAT(diagnose(), Contains(AllOf(Field(&Finding::fix, StartsWith("GRANT UPDATE ON")),
                                         Field(&Finding::fatal, true))));
  for (const Finding& finding : diagnose()) mend(finding.fix);
  EXPECT_THAT(diagnose(), IsEmpty());
  take_checkpoint();
  db.destroy();
  expect_exact_rollback();
}

}  // namespace
}  // namespace agents::test
