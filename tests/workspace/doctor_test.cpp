// Bad news comes early, and once.

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "support/notes_handler.hpp"
#include "support/other_connection.hpp"
#include "tree/judge.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Doctor : public NamespaceTest {
 protected:
  // "fatal: PROBLEM => FIX", for each finding.
  [[nodiscard]] std::vector<std::string> findings(const std::string& name) const {
    const Diagnosis diagnosis = must(workspace().doctor(name)).at(0);
    std::vector<std::string> lines;
    lines.reserve(diagnosis.findings.size());
    for (const Finding& each : diagnosis.findings) {
      lines.push_back((each.fatal ? "fatal: " : "") + each.problem + " => " + each.fix);
    }
    EXPECT_EQ(diagnosis.restorable, !testing::Value(lines, Contains(StartsWith("fatal"))));
    return lines;
  }

  [[nodiscard]] std::vector<std::string> warnings(bool automatic = false) const {
    return must(workspace().checkpoint({"shop"}, {.automatic = automatic})).warnings;
  }
};

TEST_F(Doctor, SaysEachResourcesStateAndExitsWithOneIfAnyIsLost) {
  EXPECT_EQ(sh("agents doctor"), "shop/db: restorable\nshop/src: restorable\n");
  sh(R"(rm shop.db; mkfifo $'src/pi\033pe')");
  const Finished text = run("agents doctor shop");
  EXPECT_EQ(text.status, 1);
  EXPECT_THAT(text.out, AllOf(HasSubstr("shop/db: not restorable\n  error:"),
                              HasSubstr("shop/src: restorable, with 1 warning\n"),
                              HasSubstr("fix:     leave that out"), Not(HasSubstr("\033"))));
  EXPECT_EQ(run("agents doctor shop/src").status, 0);
  EXPECT_THAT(run("agents doctor shop/dv").err, HasSubstr("did you mean"));

  const auto json = nlohmann::json::parse(run("agents doctor --json").out);
  EXPECT_EQ(json["success"], false);
  EXPECT_EQ(json["resources"][0]["name"], "shop/db");
  EXPECT_EQ(json["resources"][0]["restorable"], false);
  const auto& finding = json["resources"][1]["findings"][0];
  EXPECT_EQ(finding["object"], "pi\033pe");
  EXPECT_THAT(finding["problem"].get<std::string>(), HasSubstr("pipe or device"));
  EXPECT_THAT(finding["fix"].get<std::string>(), HasSubstr("--exclude"));
}

TEST_F(Doctor, SaysWhatCheckpointsPassOver) {
  set_read_only("shop/db");
  EXPECT_THAT(findings("shop/db"),
              ElementsAre(AllOf(StartsWith("fatal: it is read-only"), HasSubstr("--writable"))));
  EXPECT_THAT(run("agents resource add odbc erp --connection-string Driver=none").err,
              HasSubstr("warning: local/erp: the type 'odbc' has no checkpoints"));
  NotesServer server;
  register_own_types(*this, server);
  must(workspace().add_resource({.type = "notes", .name = "shop/notes"}));
  EXPECT_THAT(findings("shop/notes"), IsEmpty());
}

TEST_F(Doctor, ForeseesEachLineOfAFoldersCheckpoint) {
  const auto duck = make_database("duckdb", *this, "src/held");
  duck->sql("CREATE TABLE t (v INT)");
  OtherConnection writer(*this, *duck);
  writer.run("INSERT INTO t VALUES (1)");
  sh("mkfifo src/pipe; ln src/a outside; mkdir src/tree; echo 'gitdir: ../../far' >src/tree/.git;"
     "echo 1 >src/one; ln src/one src/two");
  const Diagnosis diagnosis = must(workspace().doctor("shop/src")).at(0);
  EXPECT_TRUE(diagnosis.restorable);
  std::vector<std::string> foreseen;
  std::ranges::transform(diagnosis.findings, std::back_inserter(foreseen), &Finding::problem);
  EXPECT_THAT(warnings(), SizeIs(4));
  EXPECT_EQ(must(workspace().log("shop/src")).at(0).members.at(1).not_covered, foreseen);
}

TEST_F(Doctor, FindsWhatThisUserMayNotReadOrWrite) {
  sh("mkdir -p user/t/theirs user/closed; touch user/t/theirs/a user/t/secret; chmod 0 "
     "user/t/secret;"
     "cp shop.db user/closed; chmod 444 user/closed/shop.db; chmod 555 user/closed;"
     "((EUID != 0)) || chown nobody user/t");
  const Finished story = run_unprivileged(*this, R"sh(
    agents resource add directory t --path t; agents resource add sqlite db --path closed/shop.db
    agents doctor t; agents doctor db)sh");
  EXPECT_EQ(story.status, 1);
  EXPECT_THAT(story.out, AllOf(HasSubstr("local/t: restorable, with"),
                               HasSubstr("not captured (no permission to read): 'secret'"),
                               HasSubstr("local/db: not restorable"), HasSubstr("cannot write '"),
                               HasSubstr("cannot write in '")));
  EXPECT_EQ(contains(story.out, "could not write in: 'theirs'"), ::geteuid() == 0);
}

TEST_F(Doctor, FindsAWriterThatHoldsADatabaseFile) {
  for (const std::string mode : {"DELETE", "WAL"}) {
    OtherConnection app(*this, "shop.db");
    app.run("PRAGMA journal_mode = " + mode + "; UPDATE t SET v = 1");
    EXPECT_THAT(findings("shop/db"), IsEmpty());
    app.run("BEGIN IMMEDIATE");
    EXPECT_THAT(findings("shop/db"),
                ElementsAre(AllOf(StartsWith("fatal: process "), HasSubstr("write transaction"))));
    EXPECT_EQ(app.run("UPDATE t SET v = 2; COMMIT"), "");
  }
  const auto duck = make_database("duckdb", *this, "held");
  duck->sql("CREATE TABLE t (v INT)");
  must(workspace().add_resource({.type = "duckdb", .name = "duck", .fields = duck->fields()}));
  OtherConnection writer(*this, *duck);
  writer.run("INSERT INTO t VALUES (1)");
  EXPECT_THAT(findings("duck"),
              ElementsAre(AllOf(StartsWith("fatal: process "), HasSubstr("open for writing"))));
}

TEST_F(Doctor, FindsAFileThatIsNoDatabaseAnyMore) {
  const auto duck = make_database("duckdb", *this, "lost");
  duck->sql("CREATE TABLE t (v INT)");
  must(workspace().add_resource({.type = "duckdb", .name = "duck", .fields = duck->fields()}));
  put(duck->location(), "text");
  put("shop.db", "text");
  EXPECT_THAT(findings("duck"), ElementsAre(HasSubstr("is not a DuckDB database")));
  EXPECT_THAT(findings("shop/db"), ElementsAre(HasSubstr("is not a SQLite database")));
}

TEST_F(Doctor, AFindingIsPrintedAtTheAddAndAtTheFirstCheckpoint) {
  sh("mkdir t; mkfifo t/pipe");
  const std::string line =
      "warning: local/t: not captured (a socket, pipe or device): 'pipe'; fix: leave that out with "
      "--exclude\n";
  EXPECT_THAT(run("agents resource add directory t --path t").err, StartsWith(line + "Added"));
  EXPECT_THAT(run("agents checkpoint t").err, StartsWith(line + "Checkpointed"));
  EXPECT_THAT(run("id=$(agents checkpoint t); agents resource write t a --data 1; agents undo t;"
                  "agents run t -- true; agents rollback $id --dry-run; agents rollback $id")
                  .err,
              Not(HasSubstr("warning")));
  EXPECT_THAT(sh("agents log t -n 1 --json"), HasSubstr("'pipe'"));
}

TEST_F(Doctor, ANewGapIsNamedOnceWhoeverMeetsItFirst) {
  const std::string id = checkpoint("shop");
  sh("agents run shop -- mkfifo src/one");
  EXPECT_THAT(warnings(true), ElementsAre(HasSubstr("'one'")));
  EXPECT_THAT(warnings(true), IsEmpty());
  sh("mkfifo src/two");
  EXPECT_THAT(must(resource("shop/src").write("a", "1")).warnings, ElementsAre(HasSubstr("'two'")));
  sh("ln src/a outside");
  EXPECT_THAT(warnings(true), ElementsAre(HasSubstr("hard links")));
  EXPECT_THAT(warnings(), IsEmpty());
  sh("mkfifo src/three");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, ElementsAre(HasSubstr("'three'")));
}

TEST_F(Doctor, AServerThatNeverAnswersDoesNotHoldUpTheAdd) {
  put("silent.py", R"py(
import socket, subprocess, sys
with socket.create_server(("127.0.0.1", 0)) as silent:
    sys.exit(subprocess.call([*sys.argv[1:], f"--endpoint=http://127.0.0.1:{silent.getsockname()[1]}"]))
)py");
  const Finished added =
      run("AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=key python3 silent.py "
          "agents resource add cloud.s3 far --bucket media");
  EXPECT_EQ(added.status, 0);
  EXPECT_THAT(added.err, AllOf(HasSubstr("see: agents doctor local/far"), HasSubstr("Added")));
}

}  // namespace
}  // namespace agents::test
