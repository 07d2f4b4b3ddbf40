// Kills in a set of resources and around clones, and what they leave for gc.

#include <fmt/core.h>

#include <csignal>

#include "faults/supervisor.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Crash : public NamespaceTest {
 protected:
  // Runs the command and kills it on entering the `count`th of those system calls in any thread.
  // False if it made fewer and finished.
  [[nodiscard]] bool kill_at(const std::string& calls, int count,
                             const std::string& command) const {
    const Finished finished = run(fmt::format(
        "strace -f -o /dev/null -e trace={0} -e inject={0}:signal=KILL:when={1} agents {2} || exit",
        calls, count, command));
    EXPECT_THAT(finished.status, testing::AnyOf(0, 137)) << finished.err;
    return finished.status == 137;
  }

  [[nodiscard]] std::string everything() const { return dump("shop.db") + listing("src"); }

  // Each system call that makes something durable or visible.
  const std::vector<std::string> steps = {"fsync", "fdatasync", "renameat", "renameat2",
                                          "unlinkat"};
};

TEST_F(Crash, AKilledCheckpointWritesNothingAndGcCollectsItsLeftovers) {
  checkpoint("shop");
  const std::uint64_t stored = pack_bytes();
  put("src/large", random_bytes(3'000'000));
  const std::string before = everything();
  using enum Step::Kind;
  for (const auto& [kind, count] : {std::pair(kWrite, 1), {kSync, 1}, {kSync, 2}}) {
    const auto kill_there = [wanted = kind, left = count](const Step& step) mutable {
      const bool counts = step.kind == wanted &&
                          fs::read_symlink(step.file).native().find("/packs") != std::string::npos;
      if (counts && --left == 0) ::kill(step.process, SIGKILL);
      return 0;
    };
    ASSERT_EQ(supervise(*this, "agents checkpoint shop", kill_there).status, 137);
    EXPECT_EQ(everything(), before);
    EXPECT_THAT(ids(), SizeIs(1));
    EXPECT_THAT(packs(), SizeIs(2));
    must(workspace().gc());
    EXPECT_EQ(pack_bytes(), stored);
    EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
  }
}

TEST_F(Crash, AKilledRollbackIsWholeOrReportedAndRepeatingFinishesIt) {
  put("src/sub/b", "b");
  const std::string before = everything();
  const std::string id = checkpoint("shop");
  int reported = 0;
  for (const std::string& call : steps) {
    for (int count = 1;; ++count) {
      set_both(std::to_string(count));
      sh("rm -r src/sub; touch src/new");
      const std::string changed = everything();
      if (!kill_at(call, count, "rollback " + id)) break;
      SCOPED_TRACE(fmt::format("{} {}", call, count));
      const bool unfinished = !must(workspace().unfinished_rollbacks()).empty();
      reported += unfinished ? 1 : 0;
      const std::string found = everything();
      EXPECT_TRUE(unfinished || found == before || found == changed);
      const std::string replaced = rollback(id);
      ASSERT_EQ(everything(), before);
      if (!unfinished) continue;
      rollback(replaced);
      ASSERT_EQ(everything(), changed);
      rollback(id);
    }
  }
  EXPECT_GT(reported, 5);
  EXPECT_THAT(must(workspace().verify()).damage, IsEmpty());
}

TEST_F(Crash, RepeatingAKilledCommitFinishesIt) {
  const std::string before = everything();
  int unfinished = 0;
  for (const std::string call : {"fdatasync", "renameat", "unlinkat"}) {
    for (int count = 1;; ++count) {
      SCOPED_TRACE(fmt::format("{} {}", call, count));
      const std::string box = must(workspace().create_sandbox("shop/src", "try")).address;
      sh("cd " + box + "; rm a; mkdir new; echo 1 >new/b; echo 2 >c");
      const std::string goal = listing(box);
      const bool killed = kill_at(call, count, "sandbox commit try");
      unfinished += must(workspace().unfinished_rollbacks()).empty() ? 0 : 1;
      if (workspace().find_resource("sandbox/try")) must(workspace().commit_sandbox("try"));
      ASSERT_EQ(listing("src"), goal);
      must(workspace().undo("shop"));
      ASSERT_EQ(everything(), before);
      if (!killed) break;
    }
  }
  EXPECT_GT(unfinished, 1);
  must(workspace().gc());
  EXPECT_TRUE(fs::is_empty(path("home/sandboxes")));
}

TEST_F(Crash, AKilledCloneIsWholeOrUnseenAndGcRemovesIt) {
  const std::string before = everything();
  int left_over = 0;
  for (const std::string command :
       {"sandbox create shop/db", "resource write shop/db --data 'DELETE FROM t' --dry-run"}) {
    for (int count = 1; kill_at("fsync,fdatasync", count, command); ++count) {
      for (const SandboxInfo& sandbox : must(workspace().list_sandboxes())) {
        EXPECT_EQ(dump(sandbox.address), dump("shop.db"));
        must(workspace().discard_sandbox(sandbox.name));
      }
      left_over += fs::is_empty(path("home/sandboxes")) ? 0 : 1;
      must(workspace().gc());
      ASSERT_TRUE(fs::is_empty(path("home/sandboxes"))) << command << count;
    }
    std::ignore = workspace().discard_sandbox("db");
  }
  EXPECT_GT(left_over, 1);
  EXPECT_EQ(everything(), before);
}

TEST_F(Crash, ALimitOnFileSizeIsAnErrorThatChangesNothing) {
  const std::string id = checkpoint("shop");
  put("src/large", random_bytes(3'000'000));
  const Finished finished = run("ulimit -f 1000; agents rollback " + id);
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("nothing was changed"));
  EXPECT_TRUE(exists("src/large"));
  EXPECT_THAT(packs(), SizeIs(1));
}

TEST_F(Crash, AnInterruptEndsAScriptAndAppliesNothing) {
  const Finished finished =
      run("timeout --preserve-status 0.5 agents resource write shop/db --data "
          "'UPDATE t SET v = 1; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT "
          "count(*) FROM n'");
  EXPECT_NE(finished.status, 0);
  EXPECT_EQ(values(), "0 0");
  EXPECT_FALSE(exists("shop.db-journal"));
}

}  // namespace
}  // namespace agents::test
