#include "support/guarded_database.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class BlameRow : public GuardedDatabaseTest {
 protected:
  // As "STEP: n 1>2", newest first.
  [[nodiscard]] std::vector<std::string> history(const std::vector<std::string>& key) const {
    const Blame blame = must(workspace().blame_row(db.name(), "items", key));
    std::vector<std::string> lines = blame.notes;
    for (const BlameEntry& entry : blame.entries) {
      std::string& line =
          lines.emplace_back(entry.step.kind == "run" ? entry.step.id : entry.step.kind);
      for (const CellChange& cell : entry.row.value_or(RowChange()).cells) {
        if (cell.column == "n") line += " " + to_text(cell.before) + ">" + to_text(cell.after);
      }
    }
    return lines;
  }
};

TEST_P(BlameRow, ListsTheStepsThatChangedItEvenAfterADrop) {
  db.run(
      "CREATE TABLE items (shop INT, name VARCHAR(9), n INT, PRIMARY KEY (shop, name));"
      "CREATE TABLE notes (n INT)");
  const std::string made = db.step("INSERT INTO items VALUES (1, 'it''s', 5), (2, 'it''s', 6)");
  db.step("UPDATE items SET n = 0 WHERE shop = 2");
  db.run("UPDATE items SET n = 7 WHERE shop = 1");
  db.step("INSERT INTO notes VALUES (1)");
  EXPECT_THAT(workspace().blame_row(db.name(), "items", {"1"}), fails_with(kUsage, "shop, name"));
  EXPECT_THAT(workspace().blame_row(db.name(), "notes", {"1"}), fails_with(kInvalidArgument));
  const std::string dropped = db.step("DROP TABLE items");
  EXPECT_THAT(history({"1", "it's"}),
              ElementsAre(dropped + " 7>NULL", "outside 5>7", made + " NULL>5"));
  EXPECT_THAT(history({"3", "it's"}), IsEmpty());
}

TEST_P(BlameRow, FindsItInAStepThatChangedVeryMany) {
  db.database().allow_clones();
  std::string digits = "INSERT INTO d VALUES (0)";
  for (int i = 1; i < 150; ++i) digits += ", (" + std::to_string(i) + ")";
  db.run("CREATE TABLE items (id INT PRIMARY KEY, n INT); CREATE TABLE d (i INT);" + digits +
         "; INSERT INTO items SELECT a.i * 150 + b.i, 1 FROM d a, d b");
  const std::string step = db.step("UPDATE items SET n = 2 WHERE id <> 9");
  for (const char* id : {"0", "9999", "22499"})
    EXPECT_THAT(history({id}), ElementsAre(step + " 1>2"));
  EXPECT_THAT(history({"9"}), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Engines, BlameRow, testing::ValuesIn(engine_names()),
                         [](const auto& each) { return each.param; });

using BlameCommand = NamespaceTest;

TEST_F(BlameCommand, ShowsTheCommandsAndTheValues) {
  sql("shop.db",
      "CREATE TABLE prices (id INTEGER PRIMARY KEY, cents); INSERT INTO prices VALUES (1, 80)");
  sh("agents run shop -- sh -c 'echo one >src/a; echo other >src/b'; agents run shop -- rm src/b;"
     "agents resource write shop/db --data 'UPDATE prices SET cents = 0'; agents run shop -- rm "
     "src/a");
  EXPECT_THAT(sh("agents blame shop/src ./a"),
              AllOf(HasSubstr("rm src/a"), HasSubstr("+one"), Not(HasSubstr("+other")),
                    Not(HasSubstr("rm src/b"))));
  EXPECT_THAT(sh("agents blame shop/src $PWD/src/a -n 1 --json"),
              AllOf(HasSubstr("rm src/a"), Not(HasSubstr("+one"))));
  EXPECT_THAT(sh("agents blame shop/db prices 1"),
              AllOf(HasSubstr("UPDATE prices"), HasSubstr("80 → 0")));
  EXPECT_THAT(run("agents blame shop/db prices").err, HasSubstr("values of the row's key"));
}

}  // namespace
}  // namespace agents::test
