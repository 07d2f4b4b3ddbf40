#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

using testing::ContainsRegex;

class StepCommands : public WorldTest {
 protected:
  StepCommands() {
    sql("shop.db", R"(CREATE TABLE users (id INTEGER PRIMARY KEY, name, email);
        CREATE TABLE sessions (id INTEGER PRIMARY KEY);
        INSERT INTO users VALUES (1, 'Ann', 'a@x'), (2, 'Bob', NULL);)");
    put("src/a", "a\n");
    put("src/b", "b\n");
    add("sqlite", "shop/db", "shop.db");
    add("directory", "shop/src", "src");
  }

  [[nodiscard]] nlohmann::json reply(const std::string& arguments) const {
    return nlohmann::json::parse(run("agents --json " + arguments).out);
  }

  // The id of the step.
  std::string write(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return reply("resource write shop/db --data " + shell_word(script)).at("step_id");
  }

  [[nodiscard]] std::string users() const { return sql("shop.db", "SELECT * FROM users"); }
};

TEST_F(StepCommands, ABadStepIsListedShownAndRevertedBesideLaterWork) {
  const Finished ran = run(
      "agents run shop --session night -- sh -c \"sqlite3 shop.db 'DELETE FROM users'; rm src/a\"");
  sql("shop.db", "INSERT INTO users VALUES (3, 'Cy', NULL)");
  put("src/c", "c\n");
  EXPECT_THAT(run("agents resource write shop/src b --data later").err,
              ContainsRegex("agents revert [0-9a-f]+\n"));

  const auto steps = reply("steps shop").at("steps");
  ASSERT_THAT(steps, SizeIs(3));
  EXPECT_EQ(steps[1].at("kind"), "outside");
  const auto& bad = steps[2];
  const std::string id = bad.at("id");
  EXPECT_THAT(ran.err, HasSubstr("agents revert " + id));
  EXPECT_EQ(bad.at("command"), R"(sh -c 'sqlite3 shop.db '\''DELETE FROM users'\''; rm src/a')");
  EXPECT_EQ(bad.at("session"), "night");
  EXPECT_EQ(bad.at("prompt"), nullptr);
  EXPECT_THAT(sh("agents steps"), ContainsRegex(id + " .* run +night +sh -c .*users: 2 deleted"));
  EXPECT_EQ(reply("show " + id).at("resources"),
            reply("diff " + bad.at("before").get<std::string>() + " " +
                  bad.at("after").get<std::string>())
                .at("resources"));
  for (const std::string& command : {"show " + id, "revert --dry-run " + id}) {
    EXPECT_THAT(sh("agents " + command),
                AllOf(HasSubstr("'Ann'"), HasSubstr("all that changed while it ran")));
  }
  EXPECT_THAT(sh("agents show last"), AllOf(HasSubstr("+later"), Not(HasSubstr("while it ran"))));
  EXPECT_EQ(users(), "3|Cy|\n");

  const Finished reverted = run("agents revert " + id);
  EXPECT_EQ(users(), "1|Ann|a@x\n2|Bob|\n3|Cy|\n");
  EXPECT_EQ(get("src/a") + get("src/b"), "a\nlater");
  const auto newest = reply("steps").at("steps")[0];
  EXPECT_EQ(reverted.out, newest.at("before").get<std::string>() + "\n");
  EXPECT_THAT(reverted.err, HasSubstr("agents revert " + newest.at("id").get<std::string>()));
}

TEST_F(StepCommands, TheListIsCutAndFiltered) {
  for (int i = 0; i < 21; ++i) must(resource("shop/src").write("a", std::to_string(i)));
  const std::string id = write("DELETE FROM users WHERE id = 1");
  write("DELETE FROM users WHERE id = 1");
  EXPECT_THAT(reply("steps").at("steps"), SizeIs(20));
  EXPECT_EQ(reply("steps").at("truncated"), true);
  EXPECT_THAT(run("agents steps -n 21").err, HasSubstr("older steps"));
  EXPECT_EQ(run("agents steps -n 22").err, "");
  EXPECT_THAT(reply("steps shop/db --all").at("steps"), SizeIs(2));
  EXPECT_THAT(reply("steps --table users").at("steps"), SizeIs(1));
  EXPECT_EQ(reply("steps --table users").at("steps")[0].at("id"), id);
  EXPECT_THAT(run("agents steps --path b").err, HasSubstr("No step matches"));
}

TEST_F(StepCommands, ASessionOrARangeIsRevertedAsOne) {
  const std::string before = users();
  sh("export AGENTS_SESSION=s; agents resource delete shop/src a;"
     "agents run shop -- sqlite3 shop.db 'DELETE FROM users';"
     "agents run shop --session other -- rm src/b");
  EXPECT_THAT(reply("revert --session s").at("reverted"), SizeIs(2));
  EXPECT_EQ(users(), before);
  EXPECT_EQ(sh("ls src"), "a\n");

  const std::string from = checkpoint("shop");
  sh("sqlite3 shop.db 'DELETE FROM users'; rm src/a");
  const std::string range = from + ".." + checkpoint("shop");
  sh("agents revert --resource shop/db " + range);
  EXPECT_EQ(users() + sh("ls src"), before);
  sh("agents revert --path a " + range);
  EXPECT_EQ(sh("ls src"), "a\n");
}

TEST_F(StepCommands, AConflictIsListedWithItsValuesAndChangesNothing) {
  const std::string bad = write("UPDATE users SET email = 'none'");
  const std::string later = write("UPDATE users SET email = 'b@x' WHERE id = 2");
  const Finished refused = run("agents revert " + bad);
  EXPECT_EQ(refused.status, 4);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, StartsWith(R"(1 conflict
  shop/db: users, row id=2, column email
    the cell was changed since (step )" +
                                      later + R"()
      after the step:   'none'
      now:              'b@x'
      before the step:  NULL

error: )"));
  EXPECT_EQ(run("agents revert --dry-run " + bad).status, 4);
  auto conflict = nlohmann::json::parse(R"({"resource":"shop/db","kind":"row","database":null,
      "object":"users","key":{"id":2},"column":"email","base":"none","ours":"b@x","theirs":null,
      "absent":[],"reason":"the cell was changed since","settleable":true})");
  conflict["step"] = later;
  EXPECT_THAT(reply("revert " + bad).at("conflicts"), ElementsAre(conflict));
  EXPECT_EQ(users(), "1|Ann|none\n2|Bob|b@x\n");

  EXPECT_THAT(run("agents revert --on-conflict skip " + bad).err,
              AllOf(HasSubstr("1 conflict, skipped"), HasSubstr("'b@x'")));
  EXPECT_EQ(users(), "1|Ann|a@x\n2|Bob|b@x\n");
  EXPECT_EQ(reply("revert --on-conflict overwrite " + bad).at("conflict_count"), 1);
  EXPECT_EQ(users(), "1|Ann|a@x\n2|Bob|\n");
}

TEST_F(StepCommands, AnUndoOrACommitInConflictExitsOne) {
  write("UPDATE users SET name = 'A' WHERE id = 1");
  sql("shop.db", "DELETE FROM users WHERE id = 1");
  EXPECT_EQ(run("agents undo shop").status, 1);
  EXPECT_THAT(reply("undo shop").at("conflicts")[0].at("absent"), ElementsAre("ours"));
  sh("agents undo shop --on-conflict overwrite");
  EXPECT_EQ(users(), "1|Ann|a@x\n2|Bob|\n");

  sh("agents sandbox create shop/db; agents resource write sandbox/db --data "
     "\"INSERT INTO users (name) VALUES ('Cy'); DELETE FROM users WHERE id = 1\"");
  sql("shop.db", "INSERT INTO users (name) VALUES ('Di')");
  for (const std::string command : {"sandbox commit db", "sandbox commit db --dry-run"}) {
    const Finished refused = run("agents " + command);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err,
                ContainsRegex("at the start: +\\(absent\\)\n +original: +'Di'\n +sandbox: +'Cy'"));
    EXPECT_THAT(refused.err, AllOf(HasSubstr("an unused id"), Not(HasSubstr("--on-conflict"))));
    EXPECT_EQ(reply(command).at("conflicts")[0].at("key").at("id"), 3);
  }
  const auto committed = reply("sandbox commit db --on-conflict skip");
  EXPECT_EQ(committed.at("conflict_count"), 1);
  EXPECT_THAT(committed.at("message").get<std::string>(), HasSubstr("shop/db: 1 row deleted."));
  EXPECT_EQ(users(), "2|Bob|\n3|Di|\n");
  sh("agents revert " + committed.at("step_id").get<std::string>());
  EXPECT_EQ(users(), "1|Ann|a@x\n2|Bob|\n3|Di|\n");
}

TEST_F(StepCommands, NoChoiceIsOfferedThatWouldNotHelp) {
  const std::string added = write("ALTER TABLE users ADD COLUMN age");
  write("CREATE INDEX by_age ON users (age)");
  const auto refused = reply("revert " + added);
  EXPECT_EQ(refused.at("conflicts").at(0).at("settleable"), false);
  EXPECT_THAT(refused.at("hint").get<std::string>(), Not(HasSubstr("--on-conflict")));
}

TEST_F(StepCommands, ARollbackTakesAPart) {
  sql("shop.db", "CREATE TABLE orders (id INTEGER PRIMARY KEY, who REFERENCES users)");
  const std::string rollback = "agents rollback " + checkpoint("shop");
  sh(R"(sqlite3 shop.db "UPDATE users SET name = 'x', email = 'x'"; rm src/a src/b)");
  sh(rollback + " --table users --column email --where 'id = 1'");
  EXPECT_EQ(users() + sh("ls src"), "1|x|a@x\n2|x|x\n");
  sh(rollback + " --path b");
  EXPECT_EQ(users() + sh("ls src"), "1|x|a@x\n2|x|x\nb\n");

  sql("shop.db", "INSERT INTO users (id) VALUES (3); INSERT INTO orders VALUES (1, 3)");
  const Finished refused = run(rollback + " --table users");
  EXPECT_EQ(refused.status, 4);
  EXPECT_THAT(refused.err, AllOf(StartsWith("1 conflict"), HasSubstr("orders")));
}

TEST_F(StepCommands, ADiffIsNarrowedUncutOrSql) {
  sh("cp shop.db copy.db; cp shop.db other.db;"
     "agents resource add sqlite shop/db --update --volatile 'sess*'");
  EXPECT_THAT(sh("agents resource show shop/db"), ContainsRegex("volatile +sess\\*"));
  const std::string diff = "agents diff " + checkpoint("shop");
  const std::string name = std::string(300, 'n');
  put("damage.sql", "UPDATE users SET name = '" + name + "'; INSERT INTO sessions VALUES (1);");
  sh("agents run shop -- sh -c 'rm src/a src/b; sqlite3 shop.db <damage.sql'");
  EXPECT_THAT(sh(diff + " --table users"),
              AllOf(HasSubstr("2 rows updated"), Not(HasSubstr("sessions")), Not(HasSubstr(name))));
  EXPECT_THAT(sh(diff + " --path b"), AllOf(HasSubstr("a/b"), Not(HasSubstr("a/a"))));
  EXPECT_THAT(sh(diff + " --full"), HasSubstr("'Ann' → '" + name + "'"));

  sh(diff + " --sql >all.sql; sqlite3 -bail copy.db <all.sql");
  EXPECT_EQ(sql("copy.db", ".dump"), sql("shop.db", ".dump"));
  sql("other.db", reply("show last --sql").at("sql"));
  EXPECT_EQ(sql("other.db", "SELECT * FROM users; SELECT * FROM sessions"), users());

  sh("agents resource add sqlite shop/db --update --no-volatile");
  EXPECT_THAT(reply("resource show shop/db").at("resource").at("volatile"), IsEmpty());
}

TEST_F(StepCommands, WrongUsageChangesNothing) {
  const std::string id = checkpoint("shop");
  write("DELETE FROM users");
  for (const std::string& arguments : std::vector<std::string>{
           "revert", "revert last --session s", "revert --session ''", "revert last --table ''",
           "revert last --on-conflict force", "revert last --stat", "show last --sql --stat",
           "show last --full --html -", "rollback " + id + " --table users --where ''",
           "rollback " + id + " --column email", "rollback " + id + " --path ''"}) {
    EXPECT_EQ(run("agents " + arguments).status, 2) << arguments;
  }
  EXPECT_EQ(users(), "");
}

TEST_F(StepCommands, ARunsPasswordsAreNotStored) {
  sh("agents run shop -- env PGPASSWORD=hunter2 true --password=hunter2 --password hunter2 "
     "'postgres://u:hunter2@db/x?a=b'");
  EXPECT_THAT(sh("agents steps --all --json"),
              AllOf(HasSubstr("postgres://u:***@db/x?a=b"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace agents::test
