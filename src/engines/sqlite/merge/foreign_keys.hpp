#pragma once

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// Blocks the merge for each row of the draft that lacks its parent, unless it does so on one side
// already. It looks only at rows that were written, and at the children of parents that have gone.
Result<void> check_foreign_keys(Draft& draft);

}  // namespace agents::engines::sqlite
