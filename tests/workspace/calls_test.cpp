#include "support/database.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

// What a coding agent's hooks report, each event with a workspace of its own.
class Calls : public NamespaceTest {
 protected:
  Calls() {
    sql("shop.db",
        "CREATE TABLE users (id INTEGER PRIMARY KEY, name); CREATE TABLE visits (at);"
        "INSERT INTO users VALUES (1, 'ann'), (2, 'bob'), (3, 'cy')");
  }

  [[nodiscard]] Workspace agent() const { return workspace().in_session(session); }

  CallReport begin(const std::string& command) const {  // NOLINT(modernize-use-nodiscard)
    return must(agent().begin_call("shop", {.id = command, .command = command}));
  }
  CallReport end(const std::string& command) const {  // NOLINT(modernize-use-nodiscard)
    return must(agent().end_call("shop", {.id = command, .command = command}));
  }
  CallReport call(const std::string& command) const {  // NOLINT(modernize-use-nodiscard)
    begin(command);
    sh(command);
    return end(command);
  }

  [[nodiscard]] std::vector<std::string> history(bool all = false) const {
    std::vector<std::string> found;
    for (const StepInfo& step : must(workspace().steps({.all = all}))) {
      found.push_back(step.kind + " [" + step.command + "] " + step.summary);
    }
    return found;
  }

  [[nodiscard]] static std::vector<std::string> losses(const CallReport& report) {
    return report.verdicts.empty() ? std::vector<std::string>() : report.verdicts[0].losses;
  }

  void guard(const std::string& name, const std::string& type, Guard rules) const {
    must(workspace().add_resource({.type = type, .name = name, .update = true, .guard = rules}));
  }

  std::string session = "s1";
};

constexpr const char* kWipe = "sqlite3 shop.db 'DELETE FROM users'";

TEST_F(Calls, AreStepsWithTheirCommandSessionAndPrompt) {
  const std::string before = dump("shop.db");
  must(agent().begin_turn("shop", "tidy up postgres://me:hunter22@db/shop"));
  const CallReport report = call(kWipe);
  const StepInfo step = must(workspace().steps()).at(0);
  EXPECT_EQ(step.kind + step.command + step.session, std::string("command") + kWipe + "s1");
  EXPECT_EQ(step.prompt, "tidy up postgres://me:***@db/shop");
  EXPECT_THAT(losses(report), ElementsAre("deleted 3 rows of users"));
  EXPECT_THAT(report.verdicts.at(0).steps, ElementsAre(step.id));
  call("agents revert " + step.id);
  EXPECT_EQ(dump("shop.db"), before);
  EXPECT_THAT(history(), ElementsAre(StartsWith("revert ["), StartsWith("command [sqlite3")));
}

TEST_F(Calls, ThatChangeNothingShareACheckpointAndStoreNextToNothing) {
  put("src/large", random_bytes(300'000));
  call("true");
  const std::uint64_t bytes = pack_bytes();
  for (const char* command : {"ls", "cat src/a", "ls src"}) {
    EXPECT_THAT(call(command).verdicts, IsEmpty());
  }
  EXPECT_LT(pack_bytes(), bytes + 3000);
  EXPECT_THAT(history(), IsEmpty());
  EXPECT_THAT(history(true), SizeIs(4));
  call("rm src/a");
  EXPECT_THAT(must(workspace().log()),
              ElementsAre(testing::Field(&CheckpointInfo::message, "before: rm src/a")));
}

TEST_F(Calls, ThatDestroyNothingAreNotWorthAWord) {
  must(workspace().add_resource({.type = "sqlite",
                                 .name = "shop/db",
                                 .update = true,
                                 .volatiles = std::vector<std::string>{"t"}}));
  for (const char* command :
       {"echo 1 >src/a", "mv src/a src/b", "sqlite3 shop.db 'INSERT INTO visits VALUES (1)'",
        "sqlite3 shop.db 'ALTER TABLE users ADD age DEFAULT 3'",
        "sqlite3 shop.db 'DELETE FROM t'"}) {
    EXPECT_THAT(call(command).verdicts, IsEmpty()) << command;
  }
  EXPECT_THAT(losses(call("rm src/b")), ElementsAre("deleted 1 file: b"));
  EXPECT_THAT(losses(call("rm shop.db")), Contains("removed shop/db"));
}

TEST_F(Calls, ThatOverlapHoldEachChangeOnce) {
  const std::string before = dump("shop.db");
  begin("one");
  begin("two");
  sql("shop.db", "INSERT INTO visits VALUES (1); DELETE FROM users WHERE id = 1");
  const CallReport first = end("one");
  EXPECT_THAT(first.verdicts.at(0).suspects, ElementsAre("'one'", "'two'"));
  sql("shop.db", "INSERT INTO visits VALUES (1)");
  EXPECT_THAT(end("two").verdicts, IsEmpty());
  EXPECT_THAT(
      history(),
      ElementsAre("command [two] visits: 1 inserted",
                  "command [one  # at the same time: two] users: 1 deleted; visits: 1 inserted"));
  must(workspace().revert_session("s1"));
  EXPECT_EQ(dump("shop.db"), before);
}

TEST_F(Calls, KeepWhatTheyChangeWhileOthersComeAndGo) {
  begin("slow");
  sql("shop.db", "DELETE FROM users WHERE id = 1");
  call("ls");
  sql("shop.db", "DELETE FROM users WHERE id = 2");
  sh("agents resource write shop/db --data 'INSERT INTO visits VALUES (1)'");
  sql("shop.db", "DELETE FROM users WHERE id = 3");
  const CallReport report = end("slow");
  EXPECT_THAT(losses(report), ElementsAre("deleted 3 rows of users"));
  must(workspace().revert(report.verdicts.at(0).steps));
  EXPECT_EQ(sql("shop.db", "SELECT count(*) FROM users; SELECT count(*) FROM visits"), "3\n1\n");
}

TEST_F(Calls, WhoseEndNeverComesEndWithTheTurn) {
  guard("shop/db", "sqlite", {.max_rows_lost = 0, .response = Guard::Response::kRevert});
  begin("sqlite3 shop.db");
  sql("shop.db", "DELETE FROM users");
  EXPECT_THAT(must(agent().end_turn("shop")).verdicts.at(0).reverted_by, Not(IsEmpty()));
  EXPECT_THAT(history().at(1), HasSubstr("sqlite3 shop.db  # its end was not reported"));

  // The person has interrupted the agent, and may be the one who did it.
  begin("refused");
  sql("shop.db", "DELETE FROM users");
  const Verdict verdict = must(agent().begin_turn("shop", "go on")).verdicts.at(0);
  EXPECT_THAT(verdict.not_reverted, HasSubstr("others"));
  EXPECT_EQ(sql("shop.db", "SELECT count(*) FROM users"), "0\n");
  EXPECT_THAT(must(agent().end_turn("shop")).verdicts, IsEmpty());
}

TEST_F(Calls, OfAKilledClientCanBeRevertedByTheirId) {
  const std::string before = dump("shop.db");
  call("echo 1 >src/a");
  begin(kWipe);
  EXPECT_EQ(must(workspace().show("last")).step.summary, "a modified");
  sh(kWipe);
  EXPECT_THAT(workspace().revert({"last"}), fails_with(kAmbiguous, "has not ended"));
  EXPECT_THAT(workspace().undo("shop"), fails_with(kAmbiguous, "has not ended"));
  must(workspace().revert({must(workspace().steps()).at(0).id}));
  EXPECT_EQ(dump("shop.db") + get("src/a"), before + "1\n");
}

TEST_F(Calls, WhoseStartWasMissedGetWhatChangedSinceTheLastStep) {
  call("ls");
  sh(kWipe);
  EXPECT_THAT(losses(end("typed")), ElementsAre("deleted 3 rows of users"));
  EXPECT_THAT(history(),
              ElementsAre("command [typed  # its start was not reported] users: 3 deleted"));
  EXPECT_THAT(end("typed").verdicts, IsEmpty());
  sh("rm src/a; agents checkpoint shop; sqlite3 shop.db 'DELETE FROM t'");
  EXPECT_THAT(losses(end("typed")), ElementsAre("deleted 1 row of t"));
}

TEST_F(Calls, DoNotStandInTheWayOfAnUndo) {
  const std::string before = dump("shop.db");
  call(kWipe);
  call("ls");
  call("touch src/a");
  call("agents undo shop");
  EXPECT_EQ(dump("shop.db"), before);
}

TEST_F(Calls, GoOnWithoutAServerThatIsDownButWithNothingElse) {
  for (const char* type : {"postgres", "mysql"}) {
    must(workspace().add_resource(
        {.type = type,
         .name = std::string("shop/") + type,
         .fields = {{"host", {path("nothing")}}, {"dbname", {"shop"}}, {"user", {"me"}}}}));
  }
  EXPECT_THAT(begin(kWipe).unguarded,
              ElementsAre(HasSubstr("shop/mysql"), HasSubstr("shop/postgres")));
  sh(kWipe);
  EXPECT_THAT(losses(end(kWipe)), ElementsAre("deleted 3 rows of users"));

  const auto server = make_database("postgres", *this, "live");
  FieldValues fields = server->fields();
  fields["password"] = {"wrong"};
  must(workspace().add_resource({.type = "postgres", .name = "shop/live", .fields = fields}));
  EXPECT_THAT(agent().begin_call("shop", {}), fails_with(kPermissionDenied, "shop/live"));
}

TEST_F(Calls, ThatCutOffAResourceAreJudgedOnceItCanBeRead) {
  const auto server = make_database("postgres", *this, "live");
  server->sql("CREATE TABLE notes (id int); INSERT INTO notes VALUES (1)");
  const std::string before = server->dump();
  put("src/url", server->location());
  sh("agents resource add postgres shop/live --connection-string-file src/url");
  begin("havoc");
  server->sql("DELETE FROM notes");
  sh("rm src/url");
  const CallReport report = end("havoc");
  EXPECT_THAT(report.unguarded, ElementsAre(HasSubstr("shop/live")));
  const std::vector<std::string> steps = report.verdicts.at(0).steps;
  EXPECT_THAT(must(workspace().revert(steps)).warnings, Contains(HasSubstr("shop/live is left")));
  EXPECT_THAT(losses(call("ls")), Contains("deleted 1 row of notes"));
  must(workspace().revert(steps));
  EXPECT_EQ(server->dump(), before);
}

TEST_F(Calls, CannotChangeAProtectedPath) {
  put("src/app/migrations/0001.py", "first");
  guard("shop/src", "directory",
        {.protect = {"migrations/"}, .response = Guard::Response::kRevert});
  EXPECT_THAT(call("echo 1 >src/a").verdicts, IsEmpty());
  const Verdict verdict = call("echo 2 >src/a; : >src/app/migrations/0001.py").verdicts.at(0);
  EXPECT_THAT(verdict.breaches, ElementsAre("migrations/ is protected"));
  EXPECT_EQ(get("src/a") + get("src/app/migrations/0001.py"), "1\nfirst");
  EXPECT_THAT(resource("shop/src").remove("app"), fails_with(kConfirmationRequired, "protected"));
  EXPECT_THAT(resource("shop/src").remove("app", {.checkpoint = false}),
              fails_with(kConfirmationRequired, "protected"));

  const Finished ran = run("agents run shop -- rm -r src/app");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("So it was taken back"));
  EXPECT_TRUE(exists("src/app/migrations/0001.py"));
  sh("agents resource delete shop/src app --break-guard -m 'not needed'");
  EXPECT_FALSE(exists("src/app"));
  EXPECT_EQ(must(workspace().steps()).at(0).prompt, "not needed");
}

}  // namespace
}  // namespace agents::test
