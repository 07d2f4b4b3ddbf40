#pragma once

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/merge/table_versions.hpp"

namespace agents::engines::mysql {

// Merges three states of a database that exists in all of them, object by object.
Result<State> merge_objects(const Three<const State*>& states, Merge& merge, const Server& server,
                            const Job& job);

}  // namespace agents::engines::mysql
