#pragma once

#include <string>
#include <vector>

#include "engines/mysql/database.hpp"
#include "engines/mysql/engine.hpp"

namespace agents::test {

// A small database, registered as shop/db.
class MysqlShop : public WorldTest {
 protected:
  void SetUp() override {
    db.sql(
        "CREATE TABLE customers (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE);"
        "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer INT, total DECIMAL(8, 2),"
        "  FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);"
        "INSERT INTO customers (name) VALUES ('Ada'), ('Bo');"
        "INSERT INTO orders (customer, total) VALUES (1, 9.50), (1, 20), (2, 3);");
    must(workspace().add_resource({.type = "mysql", .name = "shop/db", .fields = db.fields()}));
    original = db.dump();
  }

  [[nodiscard]] ResourceHandle it() const { return resource("shop/db"); }

  void update(FieldValues fields, std::vector<std::string> excludes = {}) const {
    must(workspace().add_resource({.type = "mysql",
                                   .name = "shop/db",
                                   .fields = std::move(fields),
                                   .excludes = std::move(excludes),
                                   .update = true}));
  }

  // Returns its warnings.
  std::vector<std::string> take_checkpoint() {
    original = db.dump();
    CheckpointResult result = must(it().create_checkpoint());
    id = result.checkpoint_id;
    return std::move(result.warnings);
  }

  void expect_exact_rollback() const {
    EXPECT_FALSE(changes_since(id).empty());
    rollback(id);
    EXPECT_EQ(db.dump(), original);
    EXPECT_TRUE(changes_since(id).empty());
  }

  // Gives the warnings of the rollback's dry run, which must leave no trace.
  [[nodiscard]] Result<std::vector<std::string>> rehearse() const {
    const auto look = [&] { return db.exists() ? db.dump() : ""; };
    const std::string before = look();
    auto result = workspace().rollback(id, {.dry_run = true});
    EXPECT_EQ(look(), before);
    return result.map(&RollbackResult::warnings);
  }

  void expect_refused_rollback(ErrorCode code, const std::string& text) const {
    const std::string changed = db.dump();
    EXPECT_THAT(workspace().rollback(id, {.dry_run = true}), fails_with(code, text));
    EXPECT_THAT(workspace().rollback(id),
                AllOf(fails_with(code, text), fails_with(code, "nothing was changed")));
    EXPECT_EQ(db.dump(), changed);
  }

  [[nodiscard]] std::vector<Finding> diagnose() const {
    return must(engines::mysql::engine().diagnose({.settings = settings_of(db)}, {}, Context()));
  }

  MysqlDatabase db{*this, "shop"};
  std::string original;
  std::string id;
};

}  // namespace agents::test
