#pragma once

#include "agents/checkpointable.hpp"

namespace agents::engines::sqlite {

// As Checkpointable::merge. It edits a copy of ours, so the result shares its other pages.
Result<Manifest> merge_states(const Manifest& ours, Merge& merge, const Job& job);

}  // namespace agents::engines::sqlite
