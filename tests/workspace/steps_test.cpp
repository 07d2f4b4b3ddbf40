#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Steps : public NamespaceTest {
 protected:
  Steps() {
    sql("shop.db",
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name); CREATE TABLE visits (at);"
        "INSERT INTO users VALUES (1, 'ann'), (2, 'bob'), (3, 'cy')");
  }

  std::string write(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return must(resource("shop/db").write("", script)).step_id;
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string run_step(const std::string& script, const std::string& session = {}) const {
    const Workspace view = workspace().in_session(session);
    const StartedRun started = must(view.begin_run({"shop"}, {.command = script}));
    sh(script);
    must(view.finish_run(started));
    return started.step_id;
  }

  [[nodiscard]] std::vector<std::string> lines(const StepFilter& filter = {}) const {
    std::vector<std::string> found;
    for (const StepInfo& step : must(workspace().steps(filter))) {
      found.push_back(step.kind + " " + step.summary);
    }
    return found;
  }

  [[nodiscard]] std::string names() const {
    return sql("shop.db", "SELECT group_concat(name) FROM users");
  }
};

TEST_F(Steps, AreListedWithWhatChangedBetweenThem) {
  write("DELETE FROM users");
  sql("shop.db", "INSERT INTO visits VALUES (1)");
  run_step("echo 1 >src/b");
  run_step("true");
  EXPECT_THAT(lines(),
              ElementsAre("run b added", "outside visits: 1 inserted", "write users: 3 deleted"));
  EXPECT_THAT(lines({.all = true}), SizeIs(4));
  EXPECT_THAT(lines({.limit = 1}), ElementsAre("run b added"));
  EXPECT_THAT(lines({.selector = "shop/src"}), ElementsAre("run b added"));
  EXPECT_THAT(lines({.selection = {.tables = {"us*"}}}), ElementsAre("write users: 3 deleted"));
  EXPECT_THAT(lines({.selection = {.paths = {"b"}}}), ElementsAre("run b added"));
  const std::vector<StepInfo> steps = must(workspace().steps());
  EXPECT_EQ(steps[0].command, "echo 1 >src/b");
  EXPECT_EQ(steps[2].command, "DELETE FROM users");
  EXPECT_EQ(steps[1].before, steps[2].after);
  EXPECT_EQ(steps[1].after, steps[0].before);
  EXPECT_EQ(must(workspace().show("last")).step.id, steps[0].id);
  EXPECT_EQ(must(workspace().show("last", {.resources = {"shop/db"}})).step.id, steps[2].id);
}

TEST_F(Steps, TheirStatesAreCheckpointsThatOutliveGc) {
  write("DELETE FROM users WHERE id = 1");
  const std::string after = dump("shop.db");
  const std::string second = write("DELETE FROM users");
  const std::string emptied = dump("shop.db");
  must(workspace().undo("shop"));
  must(workspace().gc());
  const StepInfo step = must(workspace().show(second.substr(0, 4))).step;
  rollback(step.after);
  EXPECT_EQ(dump("shop.db"), emptied);
  rollback(step.id);
  EXPECT_EQ(dump("shop.db"), after);
  EXPECT_THAT(workspace().forget(step.after), fails_with(kInvalidArgument, step.before));
  must(workspace().forget(step.before));
  EXPECT_THAT(workspace().show(second), fails_with(kNotFound, "there is no step"));
}

TEST_F(Steps, OneBetweenOthersCanBeRevertedToo) {
  write("UPDATE users SET name = 'Ann' WHERE id = 1");
  sql("shop.db", "DELETE FROM users WHERE id = 2");
  write("UPDATE users SET name = 'Cy' WHERE id = 3");
  must(workspace().revert({must(workspace().steps())[1].id}));
  EXPECT_EQ(names(), "Ann,bob,Cy\n");
}

TEST_F(Steps, ASessionIsRevertedAroundTheWorkOfOthers) {
  run_step(R"(sqlite3 shop.db "UPDATE users SET name = 'x' WHERE id = 1"; echo 1 >src/b)", "s1");
  run_step(R"(sqlite3 shop.db "UPDATE users SET name = 'Bob' WHERE id = 2")", "s2");
  run_step(R"(export AGENTS_SESSION=s1
    agents resource write shop/db --data "UPDATE users SET name = 'y' WHERE id = 1"
    sqlite3 shop.db "UPDATE users SET name = 'z' WHERE id = 1")",
           "s1");
  EXPECT_THAT(lines({.session = "s1"}), SizeIs(3));
  must(workspace().revert_session("s1"));
  EXPECT_EQ(names(), "ann,Bob,cy\n");
  EXPECT_FALSE(exists("src/b"));
  EXPECT_THAT(workspace().revert_session("s3"), fails_with(kNotFound, "s3"));
}

TEST_F(Steps, ARangeIsRevertedAndMustRunForwards) {
  const std::string from = checkpoint("shop");
  sql("shop.db", "DELETE FROM users WHERE id = 2");
  const std::string to = checkpoint("shop");
  sql("shop.db", "INSERT INTO users VALUES (4, 'di')");
  EXPECT_THAT(workspace().revert({to + ".." + from}), fails_with(kUsage, from + ".." + to));
  must(workspace().revert({from + ".." + to}));
  EXPECT_EQ(names(), "ann,bob,cy,di\n");
}

TEST_F(Steps, AConflictNamesTheStepThatChangedItsRow) {
  const std::string first = write("UPDATE users SET name = 'x' WHERE id < 3");
  const std::string second = write("UPDATE users SET name = 'y' WHERE id = 1");
  write("UPDATE users SET name = 'z' WHERE id = 3");
  sql("shop.db", "UPDATE users SET name = 'w' WHERE id = 2");
  const std::vector<std::string> checkpoints = ids();
  const auto refused = workspace().revert({first});
  ASSERT_THAT(refused, fails_with(kConflict, "2 conflicts"));
  const std::vector<Conflict>& conflicts = refused.error().conflicts->listed;
  EXPECT_EQ(conflicts.at(0).step, second);
  EXPECT_EQ(conflicts.at(0).resource, "shop/db");
  EXPECT_EQ(conflicts.at(1).step, "");
  EXPECT_EQ(names(), "y,w,z\n");
  EXPECT_EQ(ids(), checkpoints);
}

TEST_F(Steps, WhatIsVolatileIsNoPartOfThem) {
  must(workspace().add_resource({.type = "sqlite",
                                 .name = "shop/db",
                                 .update = true,
                                 .volatiles = std::vector<std::string>{"visits"}}));
  const std::string start = checkpoint("shop");
  const std::string step = write("DELETE FROM users; INSERT INTO visits VALUES (1)");
  sql("shop.db", "UPDATE visits SET at = 2");
  const std::string visit = write("INSERT INTO visits VALUES (3)");
  EXPECT_THAT(lines(), ElementsAre("write users: 3 deleted"));
  EXPECT_THAT(must(workspace().show(step)).changes.resources.at(0).database.tables, SizeIs(1));
  must(workspace().revert({"last"}));
  EXPECT_EQ(names() + sql("shop.db", "SELECT group_concat(at) FROM visits"), "ann,bob,cy\n2,3\n");
  EXPECT_THAT(must(workspace().revert({visit})).warnings,
              ElementsAre(HasSubstr("volatile in 'shop/db' (visits) is only reverted if")));
  rollback(start);
  EXPECT_EQ(sql("shop.db", "SELECT count(*) FROM visits"), "0\n");
}

TEST_F(Steps, AMistypedTableChangesNothing) {
  const std::string start = checkpoint("shop");
  const std::string step = write("DELETE FROM users");
  EXPECT_THAT(workspace().revert({step}, {.selection = {.tables = {"usres"}}}),
              fails_with(kNotFound, "usres"));
  EXPECT_THAT(workspace().rollback(start, {.selection = {.tables = {"users", "usres"}}}),
              fails_with(kNotFound, "usres"));
  EXPECT_EQ(names(), "\n");
}

TEST_F(Steps, OneThatHasNotEndedIsNotReverted) {
  const StartedRun started = must(workspace().begin_run({"shop"}));
  set_both("1");
  EXPECT_THAT(lines(), ElementsAre(HasSubstr("not recorded")));
  EXPECT_THAT(workspace().revert({started.step_id}),
              fails_with(kConflict, started.before.checkpoint_id));
  EXPECT_EQ(values(), "1 1");
}

TEST_F(Steps, ARestrictedViewSeesOnlyItsOwnPart) {
  const std::string both = run_step("sqlite3 shop.db 'DELETE FROM users'; echo 1 >src/b");
  const std::string hidden = write("INSERT INTO visits VALUES (1)");
  const Workspace view = must(workspace().restricted_to({"shop/src"}));
  const std::vector<StepInfo> steps = must(view.steps());
  ASSERT_THAT(steps, SizeIs(1));
  EXPECT_EQ(steps[0].summary, "b added");
  EXPECT_THAT(view.revert({hidden}), fails_with(kNotFound));
  must(view.revert({both}));
  EXPECT_FALSE(exists("src/b"));
  EXPECT_EQ(names(), "\n");
}

}  // namespace
}  // namespace agents::test
