#pragma once

#include <string>
#include <vector>

#include "engines/mysql/merge/scratch_table.hpp"

// The user's condition on rows, which must do nothing but read.
namespace agents::engines::mysql {

// Fails unless it is one expression that stays within the database.
Result<void> check_condition(const Address& address, const std::string& condition);

// Whether it holds for each of the rows, in which it knows their table as `alias`. It ends the
// session's transaction.
Result<std::vector<bool>> evaluate_condition(Link& link, const ScratchTable& rows,
                                             const std::string& alias,
                                             const std::string& condition);

}  // namespace agents::engines::mysql
