#include <fmt/core.h>

#include "engines/mysql/shop.hpp"

namespace agents::test {
namespace {

const WriteOptions as_dry_run{.dry_run = true};

class MysqlDryRun : public MysqlShop {
 protected:
  void SetUp() override {
    MysqlShop::SetUp();
    db.allow_clones();
    db.allow_triggers();
    db.sql(R"(
      CREATE TABLE plain (x INT); CREATE TABLE audit (what VARCHAR(9)); CREATE TABLE feeder (x INT);
      CREATE TABLE lasting (x INT) ENGINE = MyISAM; INSERT INTO feeder VALUES (1);
      CREATE VIEW renamed AS SELECT id AS number FROM customers;
      CREATE PROCEDURE note() INSERT INTO audit VALUES ('noted');
      CREATE PROCEDURE enrol() INSERT INTO customers (name) VALUES (NULL);
      CREATE TRIGGER noted AFTER INSERT ON plain FOR EACH ROW CALL note();
      CREATE TRIGGER feeds AFTER DELETE ON feeder FOR EACH ROW CALL enrol();
      /*M! CREATE SEQUENCE numbers NOCACHE */; /*M! CREATE TABLE bills (n INT DEFAULT nextval(numbers)) */)");
    original = db.dump();
  }

  void forbid_clones() const { db.as_root(R"(REVOKE ALL ON `{}\_sandbox\_%`.* FROM {})"); }

  [[nodiscard]] std::vector<std::string> dry(const std::string& script) const {
    std::vector<std::string> lines;
    const WriteResult result = must(it().write("", script, as_dry_run));
    for (const TableChange& table : result.changes.value_or(ResourceChanges()).database.tables) {
      lines.push_back(
          fmt::format("{} +{} -{} ~{}", table.name, table.inserted, table.deleted, table.updated));
    }
    EXPECT_EQ(db.dump(), original) << script;
    return lines;
  }
};

TEST_F(MysqlDryRun, ChangesOfRowsNeedNoClone) {
  forbid_clones();
  EXPECT_THAT(dry("SET sql_select_limit = 1, NAMES latin1; DELETE FROM customers WHERE id = 1"),
              ElementsAre("customers +0 -1 ~0", "orders +0 -2 ~0"));
  EXPECT_THAT(dry("BEGIN; UPDATE orders SET total = 0 WHERE id = 3; COMMIT;"
                  "INSERT INTO plain SELECT number FROM renamed"),
              ElementsAre("audit +2 -0 ~0", "orders +0 -0 ~1", "plain +2 -0 ~0"));
}

TEST_F(MysqlDryRun, CountersAreSetBackIfTheLoginMayAlterThem) {
  forbid_clones();
  const std::vector<std::string> scripts = {"INSERT INTO customers (name) VALUES ('Cy')",
                                            "UPDATE orders o SET total = 1, o.id = id + 50",
                                            "DELETE FROM feeder"};
  for (const std::string& script : scripts) EXPECT_THAT(dry(script), Not(IsEmpty()));
  db.as_root("REVOKE ALTER ON {}.* FROM {}");
  for (const std::string& script : scripts) {
    EXPECT_THAT(it().write("", script, as_dry_run), fails_with(kPermissionDenied, "GRANT ALL"))
        << script;
  }
}

TEST_F(MysqlDryRun, WhatCouldLeaveATraceNeedsOne) {
  std::vector<std::string> scripts = {"DELETE FROM orders; INSERT lasting SET x = 1",
                                      "DELETE FROM orders; TRUNCATE audit", "CALL note()"};
  if (MysqlDatabase::is_mariadb()) {
    scripts.insert(scripts.end(), {"DO nextval(numbers)", "INSERT INTO bills VALUES ()"});
  }
  EXPECT_THAT(dry("DELETE FROM feeder"), ElementsAre("customers +1 -0 ~0", "feeder +0 -1 ~0"));
  forbid_clones();
  for (const std::string& script : scripts) {
    EXPECT_THAT(it().write("", script, as_dry_run), fails_with(kPermissionDenied, "GRANT ALL"))
        << script;
  }
  db.as_root("REVOKE TRIGGER ON {}.* FROM {}");
  EXPECT_THAT(it().write("", "DELETE FROM feeder", as_dry_run),
              fails_with(kPermissionDenied, "GRANT ALL"));
  EXPECT_EQ(db.dump(), original);
}

TEST_F(MysqlDryRun, FailsAsTheWriteDoes) {
  for (const char* script :
       {"UPDATE orders SET customer = 9", "DELETE FROM plain;\nDELETE FROM nothing",
        "INSERT INTO orders (customer) VALUES (9)"}) {
    const auto foreseen = it().write("", script, as_dry_run);
    const auto real = it().write("", script, {.checkpoint = false});
    ASSERT_FALSE(foreseen || real) << script;
    EXPECT_EQ(describe(foreseen.error()), describe(real.error()));
  }
}

}  // namespace
}  // namespace agents::test
