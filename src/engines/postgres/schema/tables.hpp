#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/schema.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// A table or a view of any kind.
struct Relation {
  std::string oid;
  std::string schema;
  std::string bare_name;
  std::string name;     // For users.
  std::string keyword;  // As DROP takes it: "TABLE", "MATERIALIZED VIEW".
};

// Sorted by name.
Result<std::vector<Relation>> list_relations(Link& link);

// By its name for users, or with the schema `public` spelled out. Null if there is none.
[[nodiscard]] const Relation* find_relation(const std::vector<Relation>& relations,
                                            std::string_view name);

Result<TableInfo> describe_relation(Link& link, const Relation& relation);

}  // namespace agents::engines::postgres
