#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/client/link.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

struct ColumnDetails : ColumnInfo {
  std::string data_type;      // Without length or attributes: "varchar".
  std::string character_set;  // Empty unless it holds text.
};

// A default as SQL, from the fields of `information_schema.columns`.
[[nodiscard]] std::optional<std::string> default_expression(const Product& product,
                                                            std::string_view data_type,
                                                            const std::string& given,
                                                            std::string_view extra);

// Invisible columns are among them.
[[nodiscard]] Result<std::vector<ColumnDetails>> read_columns(Link& link, std::string_view table);
// The primary key first, then by name.
[[nodiscard]] Result<std::vector<IndexInfo>> read_indexes(Link& link, std::string_view table);
// A table of another database is named "database.table".
[[nodiscard]] Result<std::vector<ForeignKeyInfo>> read_foreign_keys(Link& link,
                                                                    std::string_view table);

// As in sql::Connection.
[[nodiscard]] Result<std::vector<sql::SchemaObject>> read_schema(Link& link);
[[nodiscard]] Result<std::vector<std::string>> read_table_names(Link& link);
[[nodiscard]] Result<TableInfo> describe_table(Link& link, std::string_view name);

}  // namespace agents::engines::mysql
