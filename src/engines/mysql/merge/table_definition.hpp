#pragma once

#include <span>

#include "engines/mysql/schema/definitions.hpp"
#include "rows/merge/table_merge.hpp"

namespace agents::engines::mysql {

// The table with the merged columns. Its keys, constraints and options merge one by one, by name.
// It has the counter of ours.
[[nodiscard]] Definition merged_definition(const Three<const Definition*>& versions,
                                           std::span<const rows::MergedColumn> columns,
                                           Merge& merge);

}  // namespace agents::engines::mysql
