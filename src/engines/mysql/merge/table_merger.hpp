#pragma once

#include <optional>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/merge/table_versions.hpp"

namespace agents::engines::mysql {

struct MergedTable {
  std::optional<Definition> definition;  // Nothing if the result lacks the table.
  std::optional<rows::Table> rows;       // Nothing if no checkpoint can hold them.
};

// The table of that name in one state.
[[nodiscard]] MergedTable table_in(const State& state, const std::string& name);

// Merges the table's definition and rows. Its counter is left to the caller.
Result<MergedTable> merge_table(const std::string& name, const Three<const State*>& states,
                                Merge& merge, const Server& server, const Job& job);

}  // namespace agents::engines::mysql
