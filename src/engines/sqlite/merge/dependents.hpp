#pragma once

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// SQLite lets a view, a trigger or a foreign key outlive what it needs. This blocks the merge for
// each one that would no longer work, unless one side has it broken already.
Result<void> check_dependents(Draft& draft);

}  // namespace agents::engines::sqlite
