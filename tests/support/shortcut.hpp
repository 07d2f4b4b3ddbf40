#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "agents/checkpointable.hpp"
#include "support/history.hpp"

// The proof of a shortcut: whatever others do, a capture that is given an earlier manifest finds
// what a full scan finds.
namespace agents::test {

// The work of one capture.
struct Effort {
  std::size_t puts = 0;     // Calls of ChunkStore::put().
  std::uint64_t bytes = 0;  // As told to Context::advance().
};

struct ShortcutProof {
  // As Checkpointable::capture().
  std::function<Result<Manifest>(const Manifest* previous, const Job&)> capture;
  // Acts as other programs would, and says how. It may do nothing. Nothing that a capture sees may
  // change once it has returned.
  std::function<std::string()> step;
  // Optional, and the same, but it runs on another thread at a random moment of an extra capture.
  // That capture may fail; if it does not, the round's own capture starts from its manifest.
  std::function<std::string()> race;
  // Optional: a full scan that is cheaper than a capture without `previous`.
  std::function<Result<Manifest>(const Job&)> scan;

  std::function<bool(const Effort&)> is_shortcut = [](const Effort& effort) {
    return effort.puts == 0 && effort.bytes == 0;
  };
  std::size_t least_percent = 20;  // Of the rounds must take the shortcut.
  std::size_t rounds = 200;        // $AGENTS_TEST_ROUNDS overrides it.
};

// Each round takes a step or runs a race, captures, and compares with a full scan. The capture
// mostly starts from the last round's manifest, and now and then from an older one. A failure
// tells what the last rounds did. At the end it prints the share of shortcuts, and the rate.
void check_shortcut(const World& world, const ShortcutProof& proof, Dice& dice);

}  // namespace agents::test
