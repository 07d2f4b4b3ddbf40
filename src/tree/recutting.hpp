#pragma once

#include <set>
#include <utility>

#include "agents/repairable.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// A file that has grown since, or that an earlier release has cut, has other chunks than its later
// version for the same bytes. This cuts that version as the damaged one may have been cut.
class Recutting {
 public:
  Recutting(DamageTest is_damaged, const Job& job)
      : is_damaged_(std::move(is_damaged)), job_(job) {}

  // Puts the chunks into the store, unless the donor has been searched for the same losses before.
  Result<void> attempt(const Entry& file, const Entry& donor);

 private:
  std::set<Digest> losses_of(const Entry& file) const;

  DamageTest is_damaged_;
  Job job_;
  std::set<std::pair<Digest, std::set<Digest>>> attempts_;  // Each a donor, and the losses.
};

}  // namespace agents::tree
