#pragma once

#include <optional>
#include <set>
#include <string>

#include "workspace/guards/losses.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Judges the changes of one piece of work by the guards of its resources.
class Judge {
 public:
  // Volatile changes do not count. With `may_look`, it asks the live database for foreign keys.
  Judge(UnitOfWork& unit, bool may_look, const Context& context)
      : unit_(unit), may_look_(may_look), context_(context) {}

  // False if nothing is left of the changes.
  bool add(const catalog::Member& member, ResourceChanges changes);

  // Without the ids of steps.
  [[nodiscard]] Verdict verdict() const;
  // Whether a guard that is broken asks for a revert.
  [[nodiscard]] bool wants_revert() const;

 private:
  std::set<std::string> cascaded_in(const ResourceRecord& record, const DatabaseChanges& changes);
  bool is_over_limit() const { return limit_ && rows_lost_ > *limit_; }

  UnitOfWork& unit_;
  bool may_look_;
  const Context& context_;
  Losses losses_;
  std::set<std::string> breaches_;
  bool breach_reverts_ = false;
  // Of the resources that have a limit and have lost rows.
  std::uint64_t rows_lost_ = 0;
  std::optional<std::uint64_t> limit_;
  bool limit_reverts_ = false;
};

}  // namespace agents::workspace
