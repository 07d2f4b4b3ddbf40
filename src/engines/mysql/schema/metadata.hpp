#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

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

// The first two for at least one table of the current database, at one query for all.
template <class Part>
using ByTable = std::map<std::string, std::vector<Part>>;
Result<ByTable<ColumnInfo>> read_columns_by_table(Link& link, std::span<const std::string> tables);
Result<ByTable<IndexInfo>> read_indexes_by_table(Link& link, std::span<const std::string> tables);

}  // namespace agents::engines::mysql
