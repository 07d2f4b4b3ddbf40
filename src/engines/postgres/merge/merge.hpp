#pragma once

#include "agents/checkpointable.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// As Checkpointable::merge. The link's open transaction, which has the pinned settings, works out
// defaults and conditions. Without a link, what needs those is a conflict or a failure.
//
// The result passes for a state of the database of ours, but for no moment of it: a capture skips
// nothing on its word.
Result<Manifest> merge_states(const Manifest& ours, Merge& merge, Link* link, const Job& job);

}  // namespace agents::engines::postgres
