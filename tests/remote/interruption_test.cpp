// A kill, or another machine's command, at every step of push, pull and gc.

#include <fmt/core.h>

#include <csignal>

#include "faults/supervisor.hpp"
#include "remote/machines.hpp"

namespace agents::test {
namespace {

class RemoteInterruption : public TwoMachines {
 protected:
  // Leaves a checkpoint on the remote, whose bytes a new one of each machine has too.
  void push_old_checkpoint() {
    old = ci.save(1);
    ci.push();
    expect_sound(1);
    ci.put("src/more", random_bytes(100000, 7));
    ci.checkpoint("shop");
    laptop.save(1);
  }

  // Runs the command anew for each of the steps that others can see, calls `interrupt` before that
  // step, and `judge` at the end.
  void at_every_step(const Machine& machine, const std::string& command,
                     const std::function<void(const Step&)>& interrupt,
                     const std::function<void(const Finished&)>& judge) {
    ci.keep();
    laptop.keep();
    for (int chosen = 0;; ++chosen) {
      SCOPED_TRACE(fmt::format("step {}", chosen));
      int steps = 0;
      const Finished finished = supervise(machine, command, [&](const Step& step) {
        using enum Step::Kind;
        const bool counts = step.kind == kRename || step.kind == kRemove || step.kind == kSync;
        if (counts && steps++ == chosen) interrupt(step);
        return 0;
      });
      if (steps <= chosen) {
        EXPECT_GT(chosen, 2);
        EXPECT_EQ(finished.status, 0) << finished.err;
        return;
      }
      judge(finished);
      ci.rewind();
      laptop.rewind();
    }
  }

  static void kill_process(const Step& step) { ::kill(step.process, SIGKILL); }

  std::string old;
};

TEST_F(RemoteInterruption, AKilledPushResumes) {
  push_old_checkpoint();
  at_every_step(ci, "agents push origin", kill_process, [&](const Finished& finished) {
    EXPECT_EQ(finished.status, 128 + SIGKILL);
    EXPECT_THAT(must(laptop.workspace().verify_remote("origin")).damage, IsEmpty());
    ci.push();
    expect_sound(2);
    ci.sh("find origin -name '*.tmp' -exec touch -d '2 days ago' {} +");
    EXPECT_THAT(must(ci.workspace().gc_remote("origin")).warnings, IsEmpty());
    EXPECT_THAT(objects("packs/"), SizeIs(2));  // Nothing was sent twice, and nothing is left over.
    EXPECT_THAT(objects("pushes/"), IsEmpty());
  });
}

TEST_F(RemoteInterruption, AKilledPullResumes) {
  push_old_checkpoint();
  ci.push();
  at_every_step(laptop, "agents pull origin", kill_process, [&](const Finished&) {
    EXPECT_THAT(must(laptop.workspace().verify()).damage, IsEmpty());
    laptop.pull();
    const VerifyResult result = must(laptop.workspace().verify());
    EXPECT_THAT(result.damage, IsEmpty());
    EXPECT_EQ(result.checkpoints, 3);
  });
}

TEST_F(RemoteInterruption, AKilledGcLosesNothing) {
  old = ci.save(1);
  ci.save(2);
  ci.push();
  expect_sound(2);
  const std::string command = "agents gc --remote origin --keep-last 1 --include-manual";
  at_every_step(laptop, command, kill_process, [&](const Finished&) {
    EXPECT_THAT(must(ci.workspace().verify_remote("origin")).damage, IsEmpty());
    must(ci.workspace().gc_remote("origin", {.keep_last = 1, .include_manual = true}));
    expect_sound(1);
    EXPECT_THAT(objects("checkpoints/"), SizeIs(1));
    EXPECT_LT(must(ci.workspace().gc_remote("origin")).kept_bytes, 310000);
  });
}

TEST_F(RemoteInterruption, GcBesideAPushThatReusesItsGarbage) {
  push_old_checkpoint();
  int deferred = 0;
  const auto forget = [&](const Step&) {
    const GcResult result = must(laptop.workspace().gc_remote("origin", {.forget = {old}}));
    deferred += result.warnings.empty() ? 0 : 1;
  };
  at_every_step(ci, "agents push origin", forget, [&](const Finished& finished) {
    EXPECT_EQ(finished.status, 0) << finished.err;
    expect_sound(1);
    EXPECT_THAT(must(laptop.workspace().gc_remote("origin")).warnings, IsEmpty());
    expect_sound(1);
    EXPECT_LT(remote_size(), 420000);
  });
  EXPECT_GT(deferred, 0);
}

TEST_F(RemoteInterruption, APushThatGcHasGivenUpStartsOver) {
  push_old_checkpoint();
  const auto a_day_later = [&](const Step&) {
    laptop.sh("cd " + ci.path("origin").native() +
              "; for notice in $(find pushes -type f ! -name '.*'); do"
              " mv $notice pushes/00000000000000000000000010000000; done");
    EXPECT_THAT(must(laptop.workspace().gc_remote("origin", {.forget = {old}})).warnings,
                IsEmpty());
  };
  at_every_step(ci, "agents push origin", a_day_later, [&](const Finished& finished) {
    EXPECT_EQ(finished.status, 0) << finished.err;
    expect_sound(1);
  });
}

TEST_F(RemoteInterruption, APushAndAnotherGcBesideGc) {
  push_old_checkpoint();
  const auto push_and_gc = [&](const Step&) {
    ci.push();
    must(ci.workspace().gc_remote("origin"));
  };
  at_every_step(laptop, "agents forget --remote origin " + old, push_and_gc,
                [&](const Finished& finished) {
                  EXPECT_EQ(finished.status, 0) << finished.err;
                  expect_sound(1);
                });
}

TEST_F(RemoteInterruption, TwoFirstPushesAtOnce) {
  const std::string ours = ci.save(1);
  const std::string theirs = laptop.save(2);
  bool overtaken = false;
  const Finished finished = supervise(ci, "agents push origin", [&](const Step&) {
    if (ci.exists("origin/keys") && !std::exchange(overtaken, true)) laptop.push();
    return 0;
  });
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(objects("keys/"), SizeIs(2));
  EXPECT_THAT(laptop.pull().checkpoints, ElementsAre(ours));
  EXPECT_THAT(ci.pull().checkpoints, ElementsAre(theirs));
  EXPECT_EQ(ci.push().already_there, 2);
  must(ci.workspace().gc_remote("origin"));
  expect_sound(2);
}

}  // namespace
}  // namespace agents::test
