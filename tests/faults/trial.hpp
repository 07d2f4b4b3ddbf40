#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "faults/supervisor.hpp"
#include "support/database.hpp"

namespace agents::test {

// The resource's type, and the operation.
using Case = std::tuple<std::string, std::string>;

[[nodiscard]] std::vector<std::string> trial_types();
[[nodiscard]] std::vector<std::string> trial_operations();
[[nodiscard]] std::string name_of_case(const testing::TestParamInfo<Case>& info);

// Runs one operation again and again from the same state, on a resource with two checkpoints and a
// change that is in neither, and judges what each run leaves behind.
class Trial : public testing::TestWithParam<Case>, public World {
 protected:
  // Begins with an undisturbed run, which shows the operation's steps and its result.
  void SetUp() override;

  // Gets the command line, and runs it into trouble.
  using Attempt = std::function<Finished(const std::string& command)>;

  // Afterwards the resource must be in its old or its new state, or reported as unfinished.
  // Repeating the command must give the new state, and every checkpoint must restore.
  Finished attempt(const Attempt& run_it);

  // An attempt in which `intervene` decides on the step of that number and on all that follow.
  Finished attempt_from_step(std::size_t first, const Intervention& intervene);

  // A few numbers of steps of those kinds, or all of them with AGENTS_TEST_FAULTS=all. The seed is
  // the case's name and AGENTS_TEST_SEED.
  [[nodiscard]] std::vector<std::size_t> choose_steps(const std::set<Step::Kind>& kinds,
                                                      std::size_t few);
  [[nodiscard]] static bool is_exhaustive();
  [[nodiscard]] std::chrono::microseconds random_moment();

  [[nodiscard]] static const std::string& type() { return std::get<0>(GetParam()); }
  [[nodiscard]] static const std::string& operation() { return std::get<1>(GetParam()); }

 private:
  struct Scripts;

  [[nodiscard]] static std::mt19937 seeded_for_this_case();
  [[nodiscard]] Scripts scripts() const;
  void apply(const std::string& script) const;
  [[nodiscard]] std::string prepare();
  [[nodiscard]] static bool reverts() { return operation().starts_with("revert"); }
  [[nodiscard]] std::string make_bad_step() const;
  void prepare_garbage();
  void await_server() const;
  void judge(const std::string& command, const Finished& finished);
  void expect_all_restore(const std::set<std::string>& taken_meanwhile) const;
  void start_over();
  [[nodiscard]] std::set<std::string> checkpoint_ids() const;

  std::unique_ptr<Subject> subject_;
  std::string first_;
  std::string second_;
  std::map<std::string, std::string> earlier_;  // The dumps of checkpoints, by id.
  std::set<std::string> known_;                 // All that were there before the attempt.
  std::string old_state_;
  std::string new_state_;
  std::vector<Step::Kind> steps_;
  std::chrono::microseconds duration_{};
  std::mt19937 random_ = seeded_for_this_case();
};

}  // namespace agents::test
