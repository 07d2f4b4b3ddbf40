#pragma once

#include "tree/restore/goal.hpp"

// What two captures of a container mean for each other.
namespace agents::handlers::container {

// `state`, fit to be compared with `counterpart`. An export in the format tree/1 may hold wrong
// owners, so it takes the counterpart's.
Result<Manifest> comparable(const Manifest& state, const Manifest& counterpart, const Job& job);

// Whether they hold the same. A path that only one covers, as between a container and its sandbox,
// is no difference: no restore writes there.
Result<bool> are_equivalent(const Manifest& one, const Manifest& other, const Job& job);

// As in Checkpointable::merge().
Result<Manifest> merge_into(const Manifest& ours, Merge& merge, const Job& job);

// Where a restore ends: as for a folder, and it leaves what cannot be reached at present.
Result<tree::Goal> goal_in_container(const Manifest& present, const Manifest& target,
                                     const Job& job);

}  // namespace agents::handlers::container
