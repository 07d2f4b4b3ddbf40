#pragma once

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// pg_dump puts defaults before indexes, and so drops the dependency of a default that names an
// index. This makes each such default an entry that follows the rows, and needs that index.
void postpone_defaults_that_name_indexes(Entries& entries);

}  // namespace agents::engines::postgres
