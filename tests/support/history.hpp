#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "support/database.hpp"

// Seeded random histories: changes, a checkpoint after each, and rollbacks in random order.
namespace agents::test {

// The same seed gives the same throws everywhere, which the standard's distributions do not.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  [[nodiscard]] std::size_t below(std::size_t count) { return engine_() % count; }
  [[nodiscard]] bool one_in(std::size_t count) { return below(count) == 0; }
  [[nodiscard]] std::string number_below(std::size_t count) { return std::to_string(below(count)); }
  [[nodiscard]] std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

// The number in that environment variable, if it is set.
[[nodiscard]] unsigned number_in_variable(const char* name, unsigned otherwise);

// `usual` seeds from 1, or $AGENTS_TEST_SEEDS of them from $AGENTS_TEST_FIRST_SEED.
[[nodiscard]] std::vector<unsigned> history_seeds(unsigned usual);

struct History {
  std::string resource;
  // Changes the subject as another program would, and says how. It is repeated until the dump
  // differs. It must work in any state that earlier calls have left.
  std::function<std::string()> step;
  std::size_t steps = 6;
  std::vector<std::string> folders = {""};  // Where the steps change files.
  // For a server, which needs that to show its past. Only its first and last checkpoint are read.
  std::function<void()> allow_clones;
};

// The subject's dump judges every diff, rollback and undo. Each checkpoint must also show what the
// resource did at the time. A failure tells what was done.
void check_history(const World& world, const Subject& subject, const History& history, Dice& dice);

}  // namespace agents::test
