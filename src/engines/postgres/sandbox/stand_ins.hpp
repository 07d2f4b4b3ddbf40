#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engines/postgres/client/address.hpp"
#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// In a clone that it fills, a login owns everything, and lacks what only a superuser can create.
// That must be neither a change nor part of a commit. So for as long as such an object stays as it
// was filled in, the clone's captures have the original's in its place.
struct StandIn {
  std::optional<Entry> original;
  std::optional<Entry> in_clone;
};

// From the clone's folder. A database that is no clone has none.
Result<std::vector<StandIn>> load_stand_ins(const Address& address);

// Adds those entries which `excused` accepts, and which `reached` does not have as `wanted` does.
// It also disguises them.
Result<void> add_stand_ins(const Address& clone, const Entries& wanted, Entries& reached,
                           const std::function<bool(const Entry&)>& excused);

void disguise(Entries& entries, const std::vector<StandIn>& stand_ins);

}  // namespace agents::engines::postgres
