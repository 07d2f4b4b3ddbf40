#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

class Guards : public GuardedDatabaseTest {
 protected:
  Guards() {
    db.database().allow_clones();
    db.run(std::string("CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20));"
                       "CREATE TABLE payments (id INT PRIMARY KEY, cents INT);"
                       "CREATE TABLE orders (id INT PRIMARY KEY, user_id INT,"
                       "  FOREIGN KEY (user_id) REFERENCES users (id)") +
           (db.traits().cascades ? " ON DELETE CASCADE);" : ");") +
           "INSERT INTO users VALUES (1, 'ann'), (2, 'bob'), (3, 'cy');"
           "INSERT INTO orders VALUES (1, 1), (2, 1), (3, 2), (4, 2);"
           "INSERT INTO payments VALUES (1, 100), (2, NULL), (3, 300)");
  }

  void guard(Guard rules) const {
    must(workspace().add_resource({.type = must(workspace().find_resource(db.name())).type,
                                   .name = db.name(),
                                   .update = true,
                                   .guard = std::move(rules)}));
  }

  [[nodiscard]] Verdict verdict_on(const std::string& script) const {
    return must(workspace().enforce_guards(db.step(script)));
  }
};

TEST_P(Guards, TellWhatAStepHasDestroyed) {
  EXPECT_TRUE(verdict_on("INSERT INTO users VALUES (4, 'di');"
                         "ALTER TABLE payments ADD COLUMN fee INT DEFAULT 5")
                  .harmless());
  EXPECT_THAT(verdict_on("ALTER TABLE payments RENAME TO takings").losses, IsEmpty());
  db.run("ALTER TABLE takings RENAME TO payments");
  EXPECT_THAT(verdict_on("UPDATE users SET name = 'x' WHERE id > 2").losses,
              ElementsAre("overwrote 2 rows of users"));
  if (db.traits().cascades) {
    EXPECT_THAT(verdict_on("DELETE FROM users WHERE id = 1").losses,
                ElementsAre("deleted 1 row of users and, by cascade, 2 of orders"));
  }
  EXPECT_THAT(verdict_on("ALTER TABLE payments DROP COLUMN cents").losses,
              ElementsAre("dropped column payments.cents (2 values)"));
  EXPECT_THAT(verdict_on("DROP TABLE payments").losses,
              ElementsAre("dropped table payments (3 rows)"));
}

TEST_P(Guards, RevertAStepThatLosesTooMuch) {
  guard({.max_rows_lost = 2, .response = Guard::Response::kRevert});
  EXPECT_THAT(verdict_on("DELETE FROM orders WHERE id > 2").breaches, IsEmpty());
  const std::string before = db.dump();
  for (const char* script :
       {"DELETE FROM orders; UPDATE payments SET cents = 0 WHERE id = 1", "DROP TABLE payments"}) {
    const Verdict verdict = verdict_on(script);
    EXPECT_THAT(verdict.breaches, ElementsAre("it loses 3 rows, and max-rows-lost is 2"));
    EXPECT_THAT(verdict.reverted_by, Not(IsEmpty())) << verdict.not_reverted;
    EXPECT_EQ(db.dump(), before);
  }
}

TEST_P(Guards, OnlyTellUnlessTheyAreToRevert) {
  guard({.protect = {"pay*"}});
  EXPECT_TRUE(verdict_on("INSERT INTO users VALUES (4, 'di')").harmless());
  const Verdict verdict = verdict_on("DELETE FROM payments");
  EXPECT_THAT(verdict.breaches, ElementsAre("pay* is protected"));
  EXPECT_EQ(verdict.reverted_by + db.rows("SELECT count(*) FROM payments"), "0");
}

TEST_P(Guards, RefuseAWriteBeforeItsCommit) {
  guard({.max_rows_lost = 2, .protect = {"payments"}});
  const std::string before = db.dump();
  const ResourceHandle handle = resource(db.name());
  EXPECT_THAT(handle.write("", "DELETE FROM orders"),
              fails_with(kConfirmationRequired, "would have deleted 4 rows of orders"));
  EXPECT_THAT(handle.write("", "UPDATE payments SET cents = 1 WHERE id = 1", {.checkpoint = false}),
              fails_with(kConfirmationRequired, "payments is protected"));
  EXPECT_THAT(must(handle.write("", "DELETE FROM orders", {.dry_run = true})).verdict.breaches,
              SizeIs(1));
  EXPECT_EQ(db.dump(), before);
  EXPECT_THAT(must(workspace().steps({.all = true})), IsEmpty());

  EXPECT_THAT(must(handle.write("", "DELETE FROM orders WHERE id = 1")).verdict.losses,
              ElementsAre("deleted 1 row of orders"));
  must(handle.write("", "DELETE FROM orders", {.break_guard = true}));
  EXPECT_EQ(db.rows("SELECT count(*) FROM orders"), "0");
}

// MySQL commits a DROP by itself.
TEST_P(Guards, KeepAProtectedTableFromADelete) {
  guard({.protect = {"payments"}, .response = Guard::Response::kRevert});
  const std::string before = db.dump();
  const auto dropped = resource(db.name()).remove("payments");
  if (db.traits().transactional_ddl) {
    EXPECT_THAT(dropped, fails_with(kConfirmationRequired, "dropped table payments (3 rows)"));
  } else {
    EXPECT_THAT(must(dropped).verdict.reverted_by, Not(IsEmpty()));
  }
  EXPECT_EQ(db.dump(), before);
}

INSTANTIATE_TEST_SUITE_P(Engines, Guards, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace agents::test
