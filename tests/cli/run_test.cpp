#include "support/notes_handler.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class GuardedRun : public NamespaceTest {
 protected:
  // `./set N` sets both values. It has no #! line, which a shell does not mind.
  GuardedRun() {
    put("set", "sqlite3 shop.db \"UPDATE t SET v = $1\"; printf $1 >src/a\n");
    sh("chmod +x set");
  }
};

TEST_F(GuardedRun, SaysWhatChangedAndHowToTakeItBack) {
  const Finished finished = run("agents run shop -- ./set 1");
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.out, "");
  const std::string step = must(workspace().steps()).at(0).id;
  EXPECT_THAT(finished.err,
              AllOf(HasSubstr("shop/db   1 row updated"), HasSubstr("~ a"),
                    HasSubstr("agents show " + step),
                    testing::EndsWith("take them back: agents revert " + step + "\n")));
  EXPECT_EQ(values(), "1 1");
  EXPECT_EQ(must(workspace().undo("shop")).undone, "run");
  EXPECT_EQ(values(), "0 0");
}

TEST_F(GuardedRun, TheCommandGetsItsWordsStreamsAndLimitsAsFromAShell) {
  put("probe", R"(printf '[%s]' "$@"; cat; ulimit -n; trap -p; ls /proc/self/fd)");
  const std::string command = R"(bash probe --json -- '' '$(a) *' --help)";
  EXPECT_EQ(sh("ulimit -Sn 200; echo in | agents run shop -- " + command),
            sh("ulimit -Sn 200; echo in | " + command));
  EXPECT_EQ(must(workspace().log()).back().message, "before the run of 'bash'");
  EXPECT_EQ(must(workspace().steps({.all = true})).at(0).command, command);
}

TEST_F(GuardedRun, ExitsAsTheCommandDidAndRollsBackOnlyAFailureWhenAsked) {
  EXPECT_EQ(run("agents run shop -- sh -c './set 1; exit 3'").status, 3);
  EXPECT_EQ(values(), "1 1");
  const std::string guarded = "agents run shop --rollback-on-failure -- ";
  EXPECT_EQ(run(guarded + "./set 2").status, 0);
  EXPECT_EQ(run(guarded + "sh -c './set 3; exit 9'").status, 9);
  EXPECT_EQ(run(guarded + "sh -c 'rm -r shop.db src; kill -KILL $$'").status, 137);
  EXPECT_EQ(values(), "2 2");
  EXPECT_EQ(run(guarded + "./absent").status, 127);
  EXPECT_EQ(run(guarded + "src/a").status, 126);
}

TEST_F(GuardedRun, ASignalGoesToTheCommandAndTheRollbackFollows) {
  const std::string guarded = "agents run shop --rollback-on-failure -- sh -c ";
  EXPECT_EQ(run(guarded + "'./set 1; kill $PPID; exec sleep 200'").status, 143);
  EXPECT_EQ(values(), "0 0");
  // A command may survive any number of them.
  EXPECT_EQ(run(guarded + "'trap : TERM; for i in 1 2 3; do kill $PPID; sleep 0.3; done; ./set 2'")
                .status,
            0);
  EXPECT_EQ(values(), "2 2");
}

TEST_F(GuardedRun, NothingRunsWithoutACheckpoint) {
  EXPECT_EQ(run("agents run shop ./set 1").status, 2);
  EXPECT_EQ(run("agents run -- ./set 1").status, 2);
  EXPECT_EQ(run("agents run shop --").status, 2);
  EXPECT_EQ(run("agents run shoq -- ./set 1").status, 1);
  sh("agents resource add postgres shop/gone --host $PWD/no-socket --dbname d");
  EXPECT_EQ(run("agents run shop -- ./set 1").status, 1);
  EXPECT_EQ(values(), "0 0");
}

TEST_F(GuardedRun, TheCommandMayUseAgentsAndIsStillOneStep) {
  must(resource("shop/src").write("a", "1"));
  sh("agents run shop -- sh -ec 'agents resource write shop/src a --data 2; agents gc; ./set 3'");
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "0 1");
  must(workspace().undo("shop"));
  EXPECT_EQ(values(), "0 0");
}

TEST_F(GuardedRun, AKilledRunLeavesItsCheckpointAndUndoNamesIt) {
  EXPECT_EQ(run("agents run shop -- sh -c './set 1; kill -KILL $PPID' || exit").status, 137);
  EXPECT_THAT(workspace().undo("shop"), fails_with(kConflict, "agents rollback " + ids().at(0)));
  rollback(ids().at(0));
  EXPECT_EQ(values(), "0 0");
}

TEST_F(GuardedRun, WithJsonStandardOutputIsOneObject) {
  const Finished finished =
      run("agents run shop --json --rollback-on-failure -- sh -c 'echo noise; ./set 1; exit 5'");
  EXPECT_THAT(finished.out,
              AllOf(StartsWith(R"({"success":false)"), HasSubstr(R"("exit_status":5)"),
                    HasSubstr(R"("rolled_back":true)"), HasSubstr(R"("after":{"v":1})")));
  EXPECT_THAT(finished.err, HasSubstr("noise"));
}

TEST_F(GuardedRun, TheSummaryOfAHugeChangeIsShort) {
  const std::string summary = run("agents run shop -- bash -c 'touch src/{1..500}'").err;
  EXPECT_THAT(summary, AllOf(HasSubstr("500 files added"), HasSubstr("474 more lines")));
}

TEST_F(GuardedRun, ARemoteRollbackIsAgreedToBeforehandAndALostMemberHidesNoOther) {
  NotesServer server{.remote = true};
  register_own_types(*this, server);
  must(workspace().add_resource({.type = "notes", .name = "shop/notes"}));
  EXPECT_THAT(workspace().begin_run({"shop"}, {.may_roll_back = true}),
              fails_with(kConfirmationRequired));
  const StartedRun started = must(workspace().begin_run({"shop"}));
  set_both("1");
  server.reachable = false;
  const ChangeSet changes = must(workspace().finish_run(started));
  EXPECT_THAT(changes.resources, SizeIs(2));
  EXPECT_THAT(changes.notes, ElementsAre(HasSubstr("cannot tell what changed in 'shop/notes'")));
}

}  // namespace
}  // namespace agents::test
