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

// Holds `diff`, `sandbox commit` and `undo` to one judgement of such a change.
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

    if (shown.empty()) {
      EXPECT_TRUE(changes_since(id).empty()) << run("agents diff " + id).out;
      must(workspace().commit_sandbox(sandbox));
      must(workspace().undo("it"));
      must(workspace().undo("it"));
      EXPECT_THAT(database->dump(), Not(HasSubstr("written")));
      return;
    }
    EXPECT_THAT(run("agents diff " + id).out, HasSubstr(shown));
    EXPECT_THAT(workspace().commit_sandbox(sandbox), fails_with(kConflict));
    EXPECT_THAT(workspace().undo("it"), fails_with(kConflict));
    EXPECT_TRUE(bytes() == after);
  }
};

}  // namespace agents::test
