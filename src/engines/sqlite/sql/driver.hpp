#pragma once

#include "sql/driver.hpp"

namespace agents::engines::sqlite {

// Its connections enforce foreign keys, except in DROP TABLE, until a script sets them itself.
[[nodiscard]] const sql::Driver& driver();

}  // namespace agents::engines::sqlite
