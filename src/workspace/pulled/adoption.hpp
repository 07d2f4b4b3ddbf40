#pragma once

#include <string>
#include <vector>

#include "engines/adoption.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

struct AdoptionTerms {
  using Purpose = engines::Adoption::Purpose;

  Purpose purpose = Purpose::kReading;
  bool is_pulled = true;
  const BoundResource* destination = nullptr;
  // It is to be as a restore would leave it: in the destination, or else as an export.
  bool fits = false;
  // Relative to the destination: other resources, and the state folder, where they lie inside.
  std::vector<std::string> inner_paths;
};

// Replaces the member's manifest with one that may be trusted (see engines/adoption.hpp), and gives
// the warnings. Nothing else may read a pulled manifest's payload, or give it to a handler.
Result<std::vector<std::string>> adopt(UnitOfWork& unit, catalog::Member& member,
                                       const AdoptionTerms& terms, const Job& job);

}  // namespace agents::workspace
