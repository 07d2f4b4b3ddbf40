#pragma once

#include "engines/mysql/client/link.hpp"
#include "sql/hiding/lineage.hpp"

namespace agents::engines::mysql {

Result<sql::Lineage> read_lineage(Link& link);

}  // namespace agents::engines::mysql
