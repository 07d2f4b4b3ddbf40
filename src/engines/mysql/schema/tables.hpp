#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// As in sql::Connection.
Result<std::vector<sql::SchemaObject>> read_schema(Link& link);
[[nodiscard]] std::vector<sql::SchemaObject> schema_of(std::vector<Definition> definitions);
Result<std::vector<std::string>> read_table_names(Link& link);
Result<TableInfo> describe_table(Link& link, std::string_view name);

}  // namespace agents::engines::mysql
