// Queries of the past: what they load, and what they keep away from.

#include "support/past.hpp"

#include <fmt/core.h>

#include "engines/mysql/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class MysqlPast : public MysqlShop {
 protected:
  void TearDown() override { must(workspace().gc()); }

  void start() {
    db.allow_clones();
    take_checkpoint();
  }

  [[nodiscard]] std::string then(const std::string& sql) const {
    return must(answer_at(*this, id, sql));
  }

  [[nodiscard]] std::string place() const {
    return std::string(trim(db.as_root(R"(SHOW DATABASES LIKE '{}\_%')")));
  }
};

TEST_F(MysqlPast, LoadsOnlyWhatAQueryNeedsAndKeepsItWhileItsRowsAgree) {
  start();
  db.sql("UPDATE customers SET name = 'Cy' WHERE id = 1");
  const std::string later = checkpoint("shop");
  const std::string present = db.dump();

  EXPECT_EQ(then("SELECT sum(total) FROM orders"), "32.50\n");
  EXPECT_EQ(db.as_root("SELECT * FROM " + place() + ".customers"), "");
  db.as_root("ALTER TABLE " + place() + ".orders COMMENT 'kept'");
  const std::string joined =
      "SELECT name FROM orders JOIN customers c ON c.id = customer WHERE total = 20";
  EXPECT_EQ(then(joined), "Ada\n");
  EXPECT_EQ(must(answer_at(*this, later, joined)), "Cy\n");
  EXPECT_THAT(db.as_root("SHOW CREATE TABLE " + place() + ".orders"), HasSubstr("kept"));
  EXPECT_EQ(db.dump(), present);

  db.as_root("TRUNCATE " + place() + ".orders");  // As a restart does to a MEMORY table.
  EXPECT_EQ(then(joined), "Ada\n");
  db.as_root("DROP DATABASE " + place());
  EXPECT_EQ(then(joined), "Ada\n");
  must(workspace().gc());
  EXPECT_EQ(place(), "");
}

TEST_F(MysqlPast, ReadsThroughOthersViewsButNeverThePresent) {
  db.as_root(R"sql(USE {};
    CREATE VIEW big AS SELECT id FROM orders WHERE total > 10;
    CREATE TRIGGER doubling BEFORE INSERT ON orders FOR EACH ROW SET NEW.total = 2 * NEW.total)sql");
  const std::string schema = schema_shown(*this);
  start();
  db.as_root("USE {}; DELETE FROM orders; DROP VIEW big");
  EXPECT_EQ(then("SELECT * FROM big"), "2\n");
  EXPECT_EQ(schema_shown(*this, "--at " + id), schema);
  EXPECT_THAT(answer_at(*this, id, "SELECT * FROM " + db.name() + ".orders"),
              fails_with(kPermissionDenied, "beyond the database"));
}

TEST_F(MysqlPast, FindsTheTablesBehindAFunction) {
  db.allow_triggers();
  db.sql("CREATE FUNCTION heads() RETURNS INT READS SQL DATA RETURN (SELECT count(*) FROM " +
         db.name() + ".customers)");
  start();
  db.sql("DELETE FROM customers");
  EXPECT_EQ(then("SELECT HEADS()"), "2\n");
}

TEST_F(MysqlPast, BindsNoRowOfAnotherDatabase) {
  const MysqlDatabase other(*this, "other");
  other.sql("CREATE TABLE lands (id INT PRIMARY KEY); INSERT INTO lands VALUES (1)");
  db.as_root(
      fmt::format("GRANT REFERENCES ON {0}.* TO {{}}; USE {{}}; CREATE TABLE towns (land INT, "
                  "FOREIGN KEY (land)"
                  " REFERENCES {0}.lands (id)); INSERT INTO towns VALUES (1)",
                  other.name()));
  start();
  db.sql("DROP TABLE towns");
  EXPECT_EQ(then("SELECT * FROM towns"), "1\n");
  EXPECT_NO_THROW(other.sql("DELETE FROM lands"));
}

TEST_F(MysqlPast, SaysThatExcludedRowsAreMissing) {
  db.sql("CREATE VIEW names AS SELECT name FROM customers");
  update({}, {"customers"});
  start();
  EXPECT_THAT(answer_at(*this, id, "SELECT * FROM names"),
              fails_with(kNotFound, "has no rows of 'customers'"));
  EXPECT_EQ(then("SELECT count(customer) AS customers FROM orders"), "3\n");
}

TEST_F(MysqlPast, NamesTheGrantThatItNeeds) {
  take_checkpoint();
  EXPECT_THAT(answer_at(*this, id, "SELECT * FROM orders"),
              fails_with(kPermissionDenied, "GRANT ALL ON"));
  EXPECT_THAT(sh("agents resource ls shop/db --at " + id), HasSubstr("orders"));
}

TEST_F(MysqlPast, AnswersRightAfterAKill) {
  start();
  db.sql("UPDATE orders SET total = 100");
  const std::string later = checkpoint("shop");
  const std::string sum = "SELECT sum(total) FROM orders";
  EXPECT_EQ(then(sum), "32.50\n");
  OtherConnection holder(*this, db);
  holder.run("LOCK TABLES " + place() + ".orders READ;");
  sh(
      fmt::format("agents resource query shop/db '{}' --at {} & until {} <<<'SHOW PROCESSLIST' |"
                  " grep 'metadata lock' >/dev/null; do kill -0 $! || exit; done; kill -9 $!",
                  sum, later, db.client()));
  holder.run("UNLOCK TABLES;");
  EXPECT_EQ(then(sum), "32.50\n");
  EXPECT_EQ(must(answer_at(*this, later, sum)), "300.00\n");
}

}  // namespace
}  // namespace agents::test
