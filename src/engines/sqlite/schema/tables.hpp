#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/sqlite_api.hpp"
#include "sql/driver.hpp"

// What a resource shows of the catalog. These leave out SQLite's own tables and the storage of
// virtual tables, and find a table by its name in any letter case.
namespace agents::engines::sqlite {

Result<std::vector<sql::SchemaObject>> read_schema(const sqlite_api::Database& database);
Result<std::vector<std::string>> read_table_names(const sqlite_api::Database& database);

// "table", "view", or empty if there is neither.
Result<std::string> table_type(const sqlite_api::Database& database, std::string_view name);

// Only the columns and key of a table that exists. Unlike describe_table(), it does not scan the
// schema, so calling it for every table takes linear time.
Result<TableInfo> describe_columns(const sqlite_api::Database& database, const std::string& name);
Result<TableInfo> describe_table(const sqlite_api::Database& database, std::string_view name);

}  // namespace agents::engines::sqlite
