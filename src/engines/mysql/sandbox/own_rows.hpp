#pragma once

#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// The table as `later` has it, with the changes of a transaction. That has `seen` it so, in a
// snapshot between the two others. It held the locks on its own rows before `earlier` and until
// after `later`, so a row that differs between those two is not one of them.
Result<rows::Table> with_own_rows(const rows::Table& earlier, const rows::Table& seen,
                                  const rows::Table& later, const Job& job);

}  // namespace agents::engines::mysql
