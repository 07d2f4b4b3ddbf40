#pragma once

#include "base/sqlite_api.hpp"
#include "sql/hiding/lineage.hpp"

namespace agents::engines::sqlite {

Result<sql::Lineage> read_lineage(const sqlite_api::Database& database);

}  // namespace agents::engines::sqlite
