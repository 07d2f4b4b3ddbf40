// What ends an operation early, at any of its steps, on every engine and on folders.

#include <fmt/core.h>

#include <csignal>

#include "faults/trial.hpp"

namespace agents::test {
namespace {

using enum Step::Kind;
using testing::AnyOf;

constexpr int kKilled = 128 + SIGKILL;

int kill_it(const Step& step) {
  ::kill(step.process, SIGKILL);
  return ECANCELED;
}

class AtAnyStep : public Trial {
 protected:
  void expect_kills_lose_nothing();
};

void AtAnyStep::expect_kills_lose_nothing() {
  int at_steps = 0;
  for (const std::size_t step : choose_steps({kSync, kSyncAll, kRename, kRemove, kOrder}, 3)) {
    at_steps += attempt_from_step(step, kill_it).status == kKilled ? 1 : 0;
  }
  int at_random = 0;
  while (at_random < (is_exhaustive() ? 10 : 1)) {
    const Finished finished = attempt([&](const std::string& command) {
      return supervise(*this, command, [](const Step&) { return 0; }, random_moment());
    });
    ASSERT_THAT(finished.status, AnyOf(0, kKilled)) << finished.err;
    at_random += finished.status == kKilled ? 1 : 0;
  }
  EXPECT_GT(at_steps, 0);
  fmt::print("kills: {} at steps, {} at random\n", at_steps, at_random);
}

TEST_P(AtAnyStep, AKillLosesNothing) {
  expect_kills_lose_nothing();
}

TEST_P(AtAnyStep, CtrlCLosesNothing) {
  for (const std::size_t step : choose_steps({kSync, kRename, kWrite, kOrder, kSend}, 2)) {
    bool sent = false;
    const Finished finished = attempt_from_step(step, [&](const Step& now) {
      if (!std::exchange(sent, true)) ::kill(now.process, SIGINT);
      return 0;
    });
    // Before the command listens for it, the signal ends the process.
    if (finished.status == 0 || finished.status == 128 + SIGINT) continue;
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("cancel"));
  }
}

TEST_P(AtAnyStep, ADiskThatFillsUpIsNamedAndLosesNothing) {
  for (const std::size_t step : choose_steps({kWrite, kCreate}, 2)) {
    const Finished finished = attempt_from_step(step, [](const Step& now) {
      return now.kind == kWrite || now.kind == kCreate ? ENOSPC : 0;
    });
    if (finished.status == 0) continue;
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("No space left"));
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, AtAnyStep,
                         testing::Combine(testing::ValuesIn(trial_types()),
                                          testing::ValuesIn(trial_operations())),
                         name_of_case);

// Work has followed the step, and more comes between the kill and the repeated command.
class AtAnyStepOfARevert : public AtAnyStep {};

TEST_P(AtAnyStepOfARevert, AKillLosesNothing) {
  expect_kills_lose_nothing();
}

INSTANTIATE_TEST_SUITE_P(Faults, AtAnyStepOfARevert,
                         testing::Combine(testing::ValuesIn(trial_types()),
                                          testing::Values("revert_of_all", "revert_of_data")),
                         name_of_case);

}  // namespace
}  // namespace agents::test
