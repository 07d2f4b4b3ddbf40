#pragma once

#include <ostream>
#include <string>

#include "base/text.hpp"
#include "support/database.hpp"

namespace agents::test {

// Something that another program does to a database file after an agent has worked on it.
struct LaterChange {
  std::string name;
  std::string setup;
  std::string script;
  std::string shown;  // Part of what `agents diff` prints. Empty if the content stays as it is.

  friend std::ostream& operator<<(std::ostream& out, const LaterChange& change) {
    return out << change.name;
  }
};

// `diff` must show such a change, and `sandbox commit` and `undo` must keep it.
class EqualityTest : public WorldTest, public testing::WithParamInterface<LaterChange> {
 protected:
  void check(const std::string& engine) const {
    const auto database = make_database(engine, *this, "data");
    const auto bytes = [&] { return sh("cat data*"); };
    const auto& [name, setup, script, shown] = GetParam();
    database->sql(setup);
    must(workspace().add_resource({.type = engine, .name = "it", .fields = database->fields()}));
    must(resource("it").write("", "CREATE TABLE written (a INTEGER)"));
    const std::string sandbox = must(workspace().create_sandbox("it")).name;
    must(resource(sandbox).write("", "CREATE TABLE tried (a INTEGER)"));
    const std::string id = checkpoint("it");
    const std::string before = bytes();
    database->sql(script);
    const std::string after = bytes();
    ASSERT_TRUE(after != before);

    const auto expect_it_is_there = [&] {
      const std::string diff = run("agents diff " + id).out;
      EXPECT_EQ(changes_since(id).empty(), shown.empty()) << diff;
      EXPECT_THAT(diff, HasSubstr(shown));
    };
    expect_it_is_there();
    if (changes_since(id).after == Condition::kDamaged) {
      EXPECT_THAT(workspace().commit_sandbox(sandbox), fails_with(kConflict));
      EXPECT_THAT(workspace().undo("it"), fails_with(kConflict));
      EXPECT_TRUE(bytes() == after);
      return;
    }
    must(workspace().commit_sandbox(sandbox));
    EXPECT_THAT(must(resource("it").list_children("")), Contains("tried"));
    must(workspace().undo("it"));
    expect_it_is_there();
    must(workspace().undo("it"));
    EXPECT_THAT(must(resource("it").list_children("")), Not(Contains("written")));
    EXPECT_THAT(run("agents diff " + id).out, HasSubstr(shown));
  }
};

}  // namespace agents::test
