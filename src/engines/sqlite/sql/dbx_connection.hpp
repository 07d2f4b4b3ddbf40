#pragma once

#include "sql/direct.hpp"

namespace agents::engines::sqlite {

// The database is a file, which is created if it is missing, or ":memory:", which all of the
// process's connections share. Foreign keys are enforced until a pragma says otherwise.
Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context);

}  // namespace agents::engines::sqlite
