#pragma once

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/merge/table_versions.hpp"

// The states are as manifests hold them, so in a clone as its original would have them.
namespace agents::engines::mysql {

// Brings the merge's patches into a captured state. It finds all conflicts but those with
// constraints between rows, which constraints.hpp does.
Result<State> merge_states(const Manifest& ours, Merge& merge, const Server& server,
                           const Job& job);

// A captured state in the present format. What an older one lacks is taken from `newer`.
Result<State> load_beside(const Manifest& manifest, const State& newer, const Job& job);

}  // namespace agents::engines::mysql
