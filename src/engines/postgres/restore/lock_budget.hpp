#pragma once

#include <cstdint>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// A transaction holds a lock on each object that it creates or drops, in a table of a fixed size
// that all clients of the server share. This keeps a restore from filling it.
class LockBudget {
 public:
  enum class WhenSpent {
    kFail,
    kCommit,  // Goes on in a new transaction, without locks or savepoints.
  };

  LockBudget(Link& link, WhenSpent when_spent) : link_(link), when_spent_(when_spent) {}

  // Follows that many steps, each of which may have locked a few objects.
  Result<void> step(std::size_t steps = 1);

  [[nodiscard]] bool may_commit() const { return when_spent_ == WhenSpent::kCommit; }
  // Whether it has failed or committed.
  [[nodiscard]] bool was_spent() const { return was_spent_; }

 private:
  static constexpr std::int64_t kFewestSteps = 16;

  Link& link_;
  WhenSpent when_spent_;
  std::int64_t limit_ = 0;
  std::int64_t steps_until_count_ = kFewestSteps;
  bool was_spent_ = false;
};

}  // namespace agents::engines::postgres
