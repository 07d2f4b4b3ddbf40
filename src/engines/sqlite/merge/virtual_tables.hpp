#pragma once

#include <string>

#include "engines/sqlite/merge/draft.hpp"

// The rows in which a virtual table stores its index make sense only together, so they never merge.
namespace agents::engines::sqlite {

// Whether the table holds nothing but its rows, so that those can be merged through its module.
Result<bool> merges_by_rows(Versions& versions, const std::string& key);

// For a full-text index whose text lies in another table. If it matched that table in `source`, the
// version that the draft has it from, builds it anew from the draft's. Says whether it did.
Result<bool> rebuild_text_index(Draft& draft, const std::string& key, Role source);

}  // namespace agents::engines::sqlite
