#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace agents {

// What one step may not do to a resource. It is judged on the states before and after the step.
struct Guard {
  enum class Response { kTell, kRevert };

  // Deleted or overwritten, in all of the step's resources that have such a limit.
  std::optional<std::uint64_t> max_rows_lost;
  std::vector<std::string> protect;  // Patterns of the tables or paths that must not change.
  Response response = Response::kTell;

  [[nodiscard]] bool empty() const { return !max_rows_lost && protect.empty(); }
  bool operator==(const Guard&) const = default;
};

// What some work has destroyed, and what the guards make of it. It has counts and names, and no
// content.
struct Verdict {
  std::vector<std::string> steps;  // Their ids: reverting these takes the work back.
  // Such as "deleted 500 rows of users and, by cascade, 1,200 of orders" and "dropped view totals".
  std::vector<std::string> losses;
  std::vector<std::string> breaches;  // Such as "payments is protected".
  std::string reverted_by;            // The step with which a guard has taken it back,
  std::string not_reverted;           // or why that was not done.
  // The commands that may have done it, if these are not just the one that the reader has run.
  std::vector<std::string> suspects;

  [[nodiscard]] bool harmless() const { return losses.empty() && breaches.empty(); }
};

}  // namespace agents
