#pragma once

#include <string>

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// Gives the draft the table of theirs, with its rowids, or drops it if theirs has none. A virtual
// table is copied by its storage, which needs no module.
Result<void> copy_theirs(Draft& draft, const std::string& key);

// Scripts that drop or create a table. They leave the storage of a virtual one alone.
[[nodiscard]] std::string script_to_drop(const StoredTable& table);
[[nodiscard]] std::string script_to_create(const StoredTable& table);

}  // namespace agents::engines::sqlite
