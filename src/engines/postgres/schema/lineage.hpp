#pragma once

#include "engines/postgres/client/link.hpp"
#include "sql/hiding/lineage.hpp"

namespace agents::engines::postgres {

Result<sql::Lineage> read_lineage(Link& link);

}  // namespace agents::engines::postgres
