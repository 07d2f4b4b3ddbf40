// Seeded random reverts on every engine, judged by its dump and by DoltLite.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

#include "base/text.hpp"
#include "support/guarded_database.hpp"
#include "support/history.hpp"

namespace agents::test {
namespace {

constexpr std::size_t kSteps = 4;

// Each step has its own rows, cells, columns and tables, mostly in tables that all of them change.
std::string disjoint_start() {
  std::string script =
      "CREATE TABLE cells (id INTEGER PRIMARY KEY, c0 INTEGER, c1 INTEGER, c2 INTEGER, c3 INTEGER);"
      "INSERT INTO cells (id) VALUES (0), (1), (2);\n"
      "CREATE TABLE items (id INTEGER PRIMARY KEY, code INTEGER UNIQUE, note VARCHAR(20));\n"
      "CREATE TABLE parts (id INTEGER PRIMARY KEY, item INTEGER,"
      " FOREIGN KEY (item) REFERENCES items (id));\n"
      "CREATE TABLE marks (step INTEGER, v INTEGER);\n"
      "CREATE TABLE wide (id INTEGER PRIMARY KEY, v INTEGER, last INTEGER);\n";
  for (std::size_t step = 0; step < kSteps; ++step) {
    script += fmt::format(
        "INSERT INTO items VALUES ({0}1, {0}1, 'a'), ({0}2, {0}2, NULL), ({0}3, NULL, '');"
        "INSERT INTO parts VALUES ({0}1, {0}1); INSERT INTO marks VALUES ({0}, 0), ({0}, 0), ({0}, "
        "1);"
        "INSERT INTO wide VALUES ({0}1, 1, {0}), ({0}2, 2, {0});"
        "CREATE TABLE own{0} (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO own{0} VALUES (1, "
        "1);\n",
        step);
  }
  return script;
}

std::string disjoint_step(std::size_t step, Dice& dice) {
  // At most one of each group, in this order.
  const std::vector<std::vector<std::string>> groups = {
      {"UPDATE items SET note = 'it''s {1}' WHERE id = {0}1",
       "UPDATE items SET note = NULL WHERE id = {0}3",
       "DELETE FROM parts WHERE id = {0}1; DELETE FROM items WHERE id = {0}1",
       "INSERT INTO items VALUES ({0}4, {0}4, 'new'); INSERT INTO parts VALUES ({0}4, {0}4)"},
      {"UPDATE items SET code = NULL WHERE id = {0}2; UPDATE items SET code = {0}2 WHERE id = {0}3",
       "UPDATE items SET id = {0}5 WHERE id = {0}2", "DELETE FROM items WHERE id = {0}3"},
      {"INSERT INTO marks VALUES ({0}, {1}), ({0}, NULL)",
       "DELETE FROM marks WHERE step = {0} AND v = 0",
       "UPDATE marks SET v = v + 1 WHERE step = {0}"},
      {"INSERT INTO wide (id, v) VALUES ({0}3, {1})", "DELETE FROM wide WHERE id = {0}1",
       "UPDATE wide SET v = 9 WHERE id = {0}2"},
      {"ALTER TABLE wide ADD COLUMN added{0} INTEGER DEFAULT {1}",
       "CREATE VIEW view{0} AS SELECT c{0} FROM cells", "CREATE INDEX index{0} ON cells (c{0})"},
      {"DROP TABLE own{0}", "ALTER TABLE own{0} DROP COLUMN v",
       "CREATE TABLE new{0} (v INTEGER); INSERT INTO new{0} VALUES ({1})"}};
  std::string script =
      fmt::format("UPDATE cells SET c{0} = id WHERE id <= {1};\n", step, dice.below(3));
  for (const auto& group : groups) {
    if (dice.one_in(4)) continue;
    const std::string pattern = dice.one_of(group);
    script += fmt::format(fmt::runtime(pattern), step, dice.below(3)) + ";\n";
  }
  return script;
}

// Random changes of the table `@` that often overlap, and never break a constraint themselves.
// It has a key, because without one DoltLite goes by the rowid, and not by Dolt's rule for bags.
class OverlappingChanges {
 public:
  explicit OverlappingChanges(Dice& dice) : dice_(dice) {}

  std::string create() {
    std::string script =
        "CREATE TABLE @ (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER,"
        " u INTEGER UNIQUE, CHECK (a + b < 4));";
    for (int i = 0; i < 4; ++i) script += insert();
    return script;
  }

  std::string some() {
    std::string script;
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left) script += one();
    return script;
  }

 private:
  std::string one() {
    const std::string row = " WHERE id = " + dice_.number_below(kIds);
    const std::string value = dice_.one_in(5) ? "NULL" : dice_.number_below(3);
    switch (dice_.below(7)) {
      case 0: return "DELETE FROM @" + row + ";";
      case 1: return "UPDATE @ SET a = " + value + row + " AND coalesce(b + " + value + ", 0) < 4;";
      case 2: return "UPDATE @ SET b = " + value + row + " AND coalesce(a + " + value + ", 0) < 4;";
      case 3:
        return "UPDATE @ SET u = NULL WHERE u = " + value + "; UPDATE @ SET u = " + value + row +
               ";";
      case 4: {
        const std::string id = dice_.number_below(kIds);
        return "DELETE FROM @ WHERE id = " + id + "; UPDATE @ SET id = " + id + row + ";";
      }
      default: return insert();
    }
  }

  std::string insert() {
    const std::size_t id = dice_.below(kIds);
    const std::size_t a = dice_.below(3);
    return fmt::format("DELETE FROM @ WHERE id = {0}; INSERT INTO @ VALUES ({0}, {1}, {2}, NULL);",
                       id, a, dice_.below(2));
  }

  static constexpr std::size_t kIds = 4;
  Dice& dice_;
};

class MergeHistory : public WorldTest,
                     public testing::WithParamInterface<std::tuple<std::string, unsigned>> {
 protected:
  // Reverts the step in all the tables that allow it, and returns those.
  std::set<std::string> revert_where_possible(const std::string& step,
                                              std::set<std::string> tables) const {
    for (Selection chosen; !tables.empty(); chosen.tables = {tables.begin(), tables.end()}) {
      const auto reverted = workspace().revert({step}, {.selection = chosen});
      if (reverted) break;
      std::size_t erased = 0;
      for (const Conflict& each : conflicts_of(reverted).listed)
        erased += tables.erase(each.object);
      if (erased == 0) throw std::runtime_error("no table is named: " + describe(reverted.error()));
    }
    return tables;
  }

  GuardedDatabase db{*this, std::get<0>(GetParam())};
  Dice dice{std::get<1>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(Seeds, MergeHistory,
                         testing::Combine(testing::ValuesIn(engine_names()),
                                          testing::ValuesIn(history_seeds(2))),
                         [](const auto& each) {
                           return std::get<0>(each.param) + "_" +
                                  std::to_string(std::get<1>(each.param));
                         });

TEST_P(MergeHistory, ARevertGivesTheHistoryWithoutTheStep) {
  db.run(disjoint_start());
  const std::string first = checkpoint("shop");
  const std::string at_first = db.contents();
  const std::size_t bad = dice.below(kSteps - 1);
  std::string step;
  std::string story;
  std::string without;
  for (std::size_t i = 0; i < kSteps; ++i) {
    const std::string script = disjoint_step(i, dice);
    story += (i == bad ? "-- the step\n" : "-- other work\n") + script;
    if (i == bad) {
      step = db.step(script);
    } else {
      db.run(script);
      without += script;
    }
  }
  SCOPED_TRACE(story);
  const std::string before = db.dump();
  const std::string revert = must(workspace().revert({step})).step_id;
  const std::string reverted = db.contents();
  must(workspace().revert({revert}));
  ASSERT_EQ(db.dump(), before) << "after reverting the revert";

  db.run(fmt::format("UPDATE cells SET c{} = 99 WHERE id = 0;", bad));
  const std::string in_the_way = db.dump();
  EXPECT_THAT(describe(conflicts_of(workspace().revert({step}))),
              ElementsAre(fmt::format("row cells id=0 c{}: 0 99 NULL", bad)));
  ASSERT_EQ(db.dump(), in_the_way) << "after a conflict";

  const std::string script = db.script(checkpoint("shop"), first);
  db.run(script);
  ASSERT_EQ(db.contents(), at_first) << script;

  db.run(without);
  EXPECT_EQ(reverted, db.contents()) << "the revert, and the replay";
}

TEST_P(MergeHistory, RandomRevertsAgreeWithDoltLite) {
  std::map<std::string, nlohmann::json> cases;
  std::map<std::string, std::string> scripts;
  std::set<std::string> tables;
  nlohmann::json list;
  for (int i = 10; i < 40; ++i) {
    const std::string table = "t" + std::to_string(i);
    OverlappingChanges changes(dice);
    const auto add_part = [&](const std::string& part, const std::string& text) {
      cases[table][part] = replace_all(text, "@", table);
      scripts[part] += replace_all(text, "@", table) + "\n";
    };
    add_part("start", changes.create());
    add_part("step", changes.some());
    add_part("later", changes.some());
    add_part("query",
             "SELECT * FROM @ ORDER BY id, coalesce(a, -1), coalesce(b, -1), coalesce(u, -1);");
    scripts["query"] += "SELECT '#';\n";
    list.push_back(cases[table]);
    tables.insert(table);
  }
  put("cases.json", list.dump());
  const std::string opinions =
      sh("NODE_PATH=" + shell_word(source_folder() + "/build/npm/doltlite/node_modules") +
         " node " + shell_word(source_folder() + "/tests/contract/doltlite.js") + " cases.json");

  db.run(scripts["start"]);
  const std::string step = db.step(scripts["step"]);
  db.run(scripts["later"]);
  const std::set<std::string> merged = revert_where_possible(step, tables);
  const std::string answers = db.rows(scripts["query"] + "SELECT 'end'");
  std::size_t at = 0;
  for (const auto& [table, texts] : cases) {
    EXPECT_EQ(merged.contains(table) ? trim(split(answers, '#').at(at)) : "conflict",
              split(opinions, '\n').at(at))
        << texts.dump(1);
    ++at;
  }
  EXPECT_THAT(merged.size(), AllOf(testing::Gt(0), testing::Lt(tables.size())));
}

}  // namespace
}  // namespace agents::test
