#pragma once

#include <memory>

#include "engines/mysql/client/link.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::mysql {

// Each database is its own one schema. The session must
// outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_metadata(Link& link);

// Three of its lists, at one query each. An empty `schema`, here and in a foreign key, is the
// current database.

// Invisible columns are among them. They do not say which are of the primary key.
Result<std::vector<ColumnInfo>> read_columns(Link& link, std::string_view table,
                                             std::string_view schema = {});
// The primary key first, then by name.
Result<std::vector<IndexInfo>> read_indexes(Link& link, std::string_view table,
                                            std::string_view schema = {});
Result<std::vector<ForeignKeyInfo>> read_foreign_keys(Link& link, std::string_view table,
                                                      std::string_view schema = {});

}  // namespace agents::engines::mysql
