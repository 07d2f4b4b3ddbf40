#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/metadata.hpp"

// Metadata as the protocol spells it. Whatever has no order of its own is sorted by name.
namespace agents::dbx {

[[nodiscard]] std::string to_json(std::vector<sql::meta::Database> databases);
[[nodiscard]] std::string to_json(const std::vector<ColumnInfo>& columns);
[[nodiscard]] std::string to_json(std::vector<IndexInfo> indexes);
[[nodiscard]] std::string to_json(std::vector<ForeignKeyInfo> keys);
[[nodiscard]] std::string to_json(std::vector<TriggerInfo> triggers);
// `keys` tell what the foreign keys among them refer to.
[[nodiscard]] std::string to_json(std::vector<sql::meta::Constraint> constraints,
                                  const std::vector<ForeignKeyInfo>& keys);
// In the order given. `type_field` is "table_type" or "object_type".
[[nodiscard]] std::string to_json(std::span<const sql::meta::Object> objects,
                                  std::string_view schema, std::string_view type_field);
// Each only once.
[[nodiscard]] std::string to_json(std::vector<std::string> names);

}  // namespace agents::dbx
