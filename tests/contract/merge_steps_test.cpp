// Steps, and taking them back beside later work, on every engine.

#include <atomic>
#include <thread>

#include "support/guarded_database.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class MergeSteps : public GuardedDatabaseTest {
 protected:
  void SetUp() override {
    db.run(
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(20), email VARCHAR(20) UNIQUE);"
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer INTEGER);"
        "INSERT INTO users VALUES (1, 'Ada', 'a'), (2, 'Bo', 'b'), (3, 'Cy', 'c');");
  }

  void create_tickets() const {
    db.run(db.dialect(db.traits().create_tickets,
                      {{"postgres", "CREATE TABLE tickets (id SERIAL PRIMARY KEY, note TEXT)"}}) +
           ";" + ticket("first"));
  }

  static std::string ticket(const std::string& note) {
    return "INSERT INTO tickets (note) VALUES ('" + note + "');";
  }

  [[nodiscard]] std::string tickets_after_one_more() const {
    return db.rows(ticket("next") + "SELECT * FROM tickets ORDER BY 1");
  }

  [[nodiscard]] std::string users() const { return db.rows("SELECT * FROM users ORDER BY 1"); }
};

INSTANTIATE_TEST_SUITE_P(Engines, MergeSteps, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(MergeSteps, ARevertKeepsLaterWorkAndIsAStepThatCanBeReverted) {
  const std::string bad = db.step("DELETE FROM users WHERE id > 1;");
  db.run("INSERT INTO orders VALUES (1, 1); UPDATE users SET name = 'Ava';");
  const std::string before = db.dump();
  EXPECT_THAT(row_counts(must(workspace().revert({bad}, {.dry_run = true})).preview),
              ElementsAre("users +2 -0 ~0"));
  EXPECT_EQ(db.dump(), before);

  const RollbackResult reverted = must(workspace().revert({bad}, {.report_changes = true}));
  EXPECT_EQ(users(), "1|Ava|a 2|Bo|b 3|Cy|c");
  EXPECT_EQ(db.rows("SELECT * FROM orders"), "1|1");
  EXPECT_THAT(row_counts(reverted.changes), ElementsAre("users +2 -0 ~0"));
  const auto kind = [](const char* name) { return testing::Field(&StepInfo::kind, name); };
  const std::vector<StepInfo> steps = must(workspace().steps());
  ASSERT_THAT(steps, ElementsAre(kind("revert"), kind("outside"), kind("run")));
  EXPECT_EQ(steps[2].summary, "users: 2 deleted");

  must(workspace().revert({reverted.step_id}));
  EXPECT_EQ(db.dump(), before);
}

TEST_P(MergeSteps, SeveralStepsGoTogetherAndAConflictNamesTheOneInTheWay) {
  const std::string first = db.step("UPDATE users SET name = 'one' WHERE id = 1;");
  const std::string second = db.step("UPDATE users SET name = 'two' WHERE id = 1;");
  db.step("UPDATE users SET name = 'Bob' WHERE id = 2;");
  const Conflicts conflicts = conflicts_of(workspace().revert({first}));
  ASSERT_THAT(describe(conflicts), ElementsAre("row users id=1 name: one two Ada"));
  EXPECT_EQ(conflicts.listed[0].resource, db.name());
  EXPECT_EQ(conflicts.listed[0].step, second);

  EXPECT_THAT(must(workspace().revert({first, second})).reverted, ElementsAre(second, first));
  EXPECT_EQ(users(), "1|Ada|a 2|Bob|b 3|Cy|c");
}

TEST_P(MergeSteps, ConstraintsAreCheckedAfterSkippingAndOverwriting) {
  // Skipped, the first row would keep the address that the second gets back.
  const std::string moved = db.step(
      "UPDATE users SET email = 'x' WHERE id = 2;"
      "UPDATE users SET email = 'b', name = 'Al' WHERE id = 1;");
  // Overwritten, the third row would get back an address that a new row has.
  const std::string changed = db.step("UPDATE users SET email = 'y' WHERE id = 3;");
  db.run(
      "UPDATE users SET name = 'Ava' WHERE id = 1; UPDATE users SET email = 'z' WHERE id = 3;"
      "INSERT INTO users VALUES (4, 'Di', 'c');");
  const std::string before = db.dump();
  const auto broken = Contains(StartsWith("constraint users"));
  EXPECT_THAT(
      describe(conflicts_of(workspace().revert({moved}, {.on_conflict = OnConflict::kSkip}))),
      broken);
  EXPECT_THAT(describe(conflicts_of(
                  workspace().revert({changed}, {.on_conflict = OnConflict::kOverwrite}))),
              broken);
  EXPECT_EQ(db.dump(), before);
}

TEST_P(MergeSteps, WithNoLaterChangeARevertIsExactAndOtherwiseNoCounterIsLowered) {
  create_tickets();
  const std::string before = db.dump();
  must(workspace().revert({db.step(ticket("bad") + ticket("bad") + "DROP TABLE users;")}));
  EXPECT_EQ(db.dump(), before);

  const std::string bad = db.step(ticket("bad") + ticket("bad"));
  db.run("INSERT INTO orders VALUES (1, 1);");
  must(workspace().revert({bad}));
  EXPECT_EQ(tickets_after_one_more(), "1|first 4|next");
}

TEST_P(MergeSteps, ADroppedTableReturnsWithItsCounter) {
  create_tickets();
  db.run(ticket("gone") + "DELETE FROM tickets WHERE id = 2;");
  const std::string bad = db.step("DROP TABLE tickets;");
  db.run("INSERT INTO orders VALUES (1, 1);");
  must(workspace().revert({bad}));
  EXPECT_EQ(tickets_after_one_more(), "1|first 3|next");
  EXPECT_EQ(db.rows("SELECT * FROM orders"), "1|1");
}

TEST_P(MergeSteps, TwoRowsUnderOneGeneratedIdConflictAndACommitKeepsTheFurtherCounter) {
  create_tickets();
  const std::string sandbox = db.sandbox_after(ticket("theirs") + ticket("more") + ticket("gone") +
                                               "DELETE FROM tickets WHERE id = 4;");
  db.run(ticket("ours"));
  EXPECT_THAT(describe(conflicts_of(workspace().commit_sandbox(sandbox))),
              ElementsAre("row tickets id=2 note: - ours theirs"));
  must(workspace().commit_sandbox(sandbox, {.on_conflict = OnConflict::kSkip}));
  EXPECT_EQ(tickets_after_one_more(), "1|first 2|ours 3|more 5|next");
}

TEST_P(MergeSteps, UndoKeepsLaterWorkAndStopsAtAnIdThatWasUsedAgain) {
  must(resource(db.name()).write("", "DELETE FROM users WHERE id = 3"));
  db.run("INSERT INTO users VALUES (3, 'Di', 'c');");
  EXPECT_THAT(describe(conflicts_of(workspace().undo("shop"))),
              ElementsAre("row users id=3 name: - Di Cy"));
  db.run("UPDATE users SET id = 4, email = 'd' WHERE id = 3;");
  must(workspace().undo("shop"));
  EXPECT_EQ(users(), "1|Ada|a 2|Bo|b 3|Cy|c 4|Di|d");
}

TEST_P(MergeSteps, AWriteBesideABusyWriterHoldsOnlyItsOwnChanges) {
  options.lock_timeout = std::chrono::seconds(20);
  restart();
  std::atomic<int> orders = 0;
  const auto order = [&] {
    return "INSERT INTO orders VALUES (" + std::to_string(++orders) + ", 1)";
  };
  std::string errors;
  std::jthread writer;
  if (db.traits().concurrent_writers) {
    writer = std::jthread([&](const std::stop_token& stop) {
      OtherConnection app(*this, db.database());
      if (GetParam() == "sqlite") app.run("PRAGMA busy_timeout = 20000");
      while (!stop.stop_requested()) {
        errors += app.run(order());
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    });
    while (orders < 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  std::vector<std::string> steps;
  for (const char* script :
       {"UPDATE users SET name = 'x' WHERE id = 1", "INSERT INTO orders VALUES (-1, 2)",
        "DELETE FROM users WHERE id = 3"}) {
    steps.push_back(must(resource(db.name()).write("", script)).step_id);
    if (!writer.joinable()) db.run(order() + ";");
  }
  writer = {};

  std::vector<std::string> counts;
  for (const std::string& step : steps) {
    const StepChanges shown = must(workspace().show(step));
    EXPECT_TRUE(shown.step.isolated);
    std::ranges::copy(row_counts(shown.changes), std::back_inserter(counts));
  }
  EXPECT_THAT(counts, ElementsAre("users +0 -0 ~1", "orders +1 -0 ~0", "users +0 -1 ~0"));
  must(workspace().revert(steps));
  EXPECT_EQ(errors, "");
  EXPECT_EQ(users(), "1|Ada|a 2|Bo|b 3|Cy|c");
  EXPECT_EQ(db.rows("SELECT count(*), min(id) FROM orders"), std::to_string(orders) + "|1");
}

TEST_P(MergeSteps, OneStepAcrossResourcesIsRevertedWhollyOrNotAtAll) {
  const GuardedDatabase cache(*this, "sqlite", "cache");
  put("src/app.txt", "one\ntwo\nthree\nfour\nfive\n");
  add("directory", "shop/src", "src");
  const StartedRun started = must(workspace().begin_run({"shop"}));
  db.run("DELETE FROM users WHERE id = 3;");
  cache.run("DELETE FROM untouched;");
  put("src/app.txt", "bad\ntwo\nthree\nfour\nfive\n");
  must(workspace().finish_run(started));
  db.run("INSERT INTO users VALUES (4, 'Di', 'c');");
  cache.run("INSERT INTO untouched VALUES (2);");
  put("src/app.txt", "bad\ntwo\nthree\nfour\ngood\n");

  const auto everything = [&] { return db.dump() + cache.dump() + listing("src"); };
  const std::string before = everything();
  EXPECT_THAT(describe(conflicts_of(workspace().revert({started.step_id}))),
              Contains(StartsWith("constraint users")));
  EXPECT_EQ(everything(), before);

  db.run("UPDATE users SET email = 'd' WHERE id = 4;");
  EXPECT_THAT(must(workspace().revert({started.step_id})).restored, SizeIs(3));
  EXPECT_EQ(users(), "1|Ada|a 2|Bo|b 3|Cy|c 4|Di|d");
  EXPECT_EQ(cache.rows("SELECT * FROM untouched"), "1 2");
  EXPECT_EQ(get("src/app.txt"), "one\ntwo\nthree\nfour\ngood\n");
}

}  // namespace
}  // namespace agents::test
