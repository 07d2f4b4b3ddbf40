// Chosen tables, columns and rows, volatile tables, and changes as a script, on every engine.

#include "support/guarded_database.hpp"

namespace agents::test {
namespace {

class MergeParts : public GuardedDatabaseTest {
 protected:
  void SetUp() override {
    db.run(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, plan VARCHAR(9), email VARCHAR(20));"
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer INTEGER,"
        "  FOREIGN KEY (buyer) REFERENCES users (id));"
        "CREATE TABLE sessions (id INTEGER PRIMARY KEY, seen INTEGER);"
        "INSERT INTO users VALUES (1, 'pro', 'a'), (2, 'pro', 'b'), (3, 'free', 'c');"
        "INSERT INTO sessions VALUES (1, 0);");
  }

  [[nodiscard]] Result<RollbackResult> roll_back(const std::string& id, Selection part) const {
    return workspace().rollback(id, {.selection = std::move(part)});
  }

  [[nodiscard]] std::string all(const std::string& table) const {
    return db.rows("SELECT * FROM " + table + " ORDER BY 1");
  }

  // Each script must lead from one state to the other.
  void expect_scripts_for(const std::string& change) const {
    const std::string first = checkpoint("shop");
    const std::string before = db.contents();
    db.run(change);
    const std::string second = checkpoint("shop");
    const std::string after = db.contents();
    ASSERT_NE(after, before);
    for (const bool back : {true, false}) {
      const std::string script = back ? db.script(second, first) : db.script(first, second);
      db.run(script);
      ASSERT_EQ(db.contents(), back ? before : after) << script;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Engines, MergeParts, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(MergeParts, OneTableGoesBackUnlessThatLeavesAnOrphan) {
  const std::string id = checkpoint("shop");
  db.run(
      "DROP TABLE sessions; UPDATE users SET email = NULL; INSERT INTO users VALUES (4, 'new', "
      "'d');"
      "INSERT INTO orders VALUES (1, 1), (2, 4);");
  const std::string before = db.dump();
  EXPECT_THAT(describe(conflicts_of(roll_back(id, {.tables = {"users"}}))),
              Contains(StartsWith("constraint ")));
  EXPECT_THAT(roll_back(id, {.tables = {"usres"}}), fails_with(kNotFound, "usres"));
  EXPECT_EQ(db.dump(), before);

  db.run("DELETE FROM orders WHERE id = 2;");
  must(roll_back(id, {.tables = {"users", "sess*"}}));
  EXPECT_EQ(all("users"), "1|pro|a 2|pro|b 3|free|c");
  EXPECT_EQ(all("sessions"), "1|0");
  EXPECT_EQ(all("orders"), "1|1");
}

TEST_P(MergeParts, AColumnOfChosenRowsGoesBack) {
  const std::string id = checkpoint("shop");
  db.run(
      "UPDATE users SET email = 'x'; UPDATE users SET plan = 'max' WHERE id = 1;"
      "DELETE FROM users WHERE id = 2; INSERT INTO users VALUES (4, 'pro', 'd');");
  must(roll_back(id, {.tables = {"users"}, .columns = {"email"}, .where = "plan = 'pro'"}));
  EXPECT_EQ(all("users"), "1|max|a 3|free|x 4|pro|d");
  must(roll_back(id, {.tables = {"users"}, .columns = {"email"}}));
  EXPECT_EQ(all("users"), "1|max|a 3|free|c 4|pro|d");
}

TEST_P(MergeParts, TheRowsThatMatchThenOrNowGoBack) {
  const std::string id = checkpoint("shop");
  db.run(
      "UPDATE users SET email = 'x'; UPDATE users SET plan = 'max' WHERE id = 1;"
      "DELETE FROM users WHERE id = 2; INSERT INTO users VALUES (4, 'pro', 'd'), (5, 'free', "
      "'e');");
  EXPECT_FALSE(roll_back(id, {.tables = {"users"}, .where = "nonsense = 1"}).has_value());
  EXPECT_FALSE(roll_back(id, {.tables = {"users"}, .where = "1 = 1); DELETE FROM sessions; --"})
                   .has_value());
  must(roll_back(id, {.tables = {"users"}, .where = "plan = 'pro'"}));
  EXPECT_EQ(all("users"), "1|pro|a 2|pro|b 3|free|x 5|free|e");
  EXPECT_EQ(all("sessions"), "1|0");
}

TEST_P(MergeParts, ARevertOfOneTableLeavesTheRestOfTheStep) {
  const std::string step = db.step("DELETE FROM users WHERE id = 3; DELETE FROM sessions;");
  must(workspace().revert({step}, {.selection = {.tables = {"users"}}}));
  EXPECT_EQ(all("users"), "1|pro|a 2|pro|b 3|free|c");
  EXPECT_EQ(all("sessions"), "");
}

TEST_P(MergeParts, AVolatileTableIsInCheckpointsButInNoStepOrConflict) {
  must(workspace().add_resource({.type = GetParam(),
                                 .name = db.name(),
                                 .update = true,
                                 .volatiles = std::vector<std::string>{"sess*"}}));
  const std::string id = checkpoint("shop");
  const std::string step = db.step("DELETE FROM users WHERE id = 3; UPDATE sessions SET seen = 1;");
  db.run("UPDATE sessions SET seen = 2;");
  EXPECT_THAT(row_counts(must(workspace().show(step)).changes), ElementsAre("users +0 -1 ~0"));
  must(workspace().revert({step}));
  EXPECT_EQ(all("users"), "1|pro|a 2|pro|b 3|free|c");
  EXPECT_EQ(all("sessions"), "1|2");
  EXPECT_THAT(must(workspace().steps()), Not(Contains(testing::Field(&StepInfo::kind, "outside"))));
  rollback(id);
  EXPECT_EQ(all("sessions"), "1|0");
}

TEST_P(MergeParts, AScriptQuotesEveryValueExactly) {
  const std::string bytes = db.dialect(
      "X'00ff275c0a'",
      {{"postgres", R"('\x00ff275c0a')"}, {"duckdb", R"('\x00\xff\x27\x5c\x0a'::BLOB)"}});
  const std::string columns = "t TEXT, d DOUBLE PRECISION, n DECIMAL(18, 6), b " +
                              db.dialect("BLOB", {{"postgres", "BYTEA"}});
  db.run(
      "CREATE TABLE odd (id BIGINT PRIMARY KEY, " + columns + "); CREATE TABLE bag (" + columns +
      "); INSERT INTO odd VALUES (1, 'it''s \"x\"; -- $$ :it', 0.30000000000000004e0, 0.000001, " +
      bytes +
      "), (2, 'a\\\\b\\\\N\ttab\nline é 🙂 ', 1.7976931348623157e308, -123456789012.5, ''),"
      "(3, '', 1e-300, NULL, NULL), (9223372036854775807, 'NULL', NULL, 0, NULL);"
      "INSERT INTO bag SELECT t, d, n, b FROM odd; INSERT INTO bag SELECT t, d, n, b FROM odd;");
  expect_scripts_for(
      "DELETE FROM bag; INSERT INTO bag SELECT t, d, n, b FROM odd WHERE id < 3;"
      "DELETE FROM odd WHERE id > 1; UPDATE odd SET t = NULL, d = 1, n = 1, b = NULL;");
}

TEST_P(MergeParts, AScriptCarriesDefinitionsAndFiresNoTriggerTwice) {
  if (GetParam() != "duckdb") db.run(db.audit_triggers("users", "audit"));
  db.run("INSERT INTO orders VALUES (1, 3);" + db.traits().create_tickets + ";");
  expect_scripts_for(
      "DELETE FROM orders; DELETE FROM users WHERE id = 3; INSERT INTO users VALUES (4, 'new', "
      "'d');"
      "INSERT INTO orders VALUES (2, 4); ALTER TABLE sessions ADD COLUMN agent INTEGER DEFAULT 5;"
      "DROP TABLE untouched; CREATE TABLE notes (id INTEGER PRIMARY KEY, n INTEGER);"
      "INSERT INTO notes VALUES (1, 2); CREATE INDEX by_n ON notes (n);"
      "CREATE VIEW numbers AS SELECT n FROM notes;");
}

}  // namespace
}  // namespace agents::test
