#pragma once

#include <set>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"

// Captures of a part of the database. Both sessions are pinned; `reader` may hold a lock or a
// snapshot, and `catalog` holds neither.
namespace agents::engines::mysql {

// The present definitions, with the rows and counters that `known` has. But the tables and
// sequences that are named are read by `reader`, and those that are new or altered by `catalog`.
Result<State> reread(Link& reader, Link& catalog, const std::set<std::string>& names,
                     const State& known, const Job& job);

// Reads all that are not named and that both states have alike, and gives them to both.
Result<void> reread_the_rest(Link& reader, const std::set<std::string>& names, State& before,
                             State& after, const Job& job);

[[nodiscard]] bool have_same_rows(const State& one, const State& other);

}  // namespace agents::engines::mysql
