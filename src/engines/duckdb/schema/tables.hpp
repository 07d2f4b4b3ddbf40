#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/schema.hpp"
#include "engines/duckdb/schema/catalog.hpp"

namespace agents::engines::duckdb {

// A table or a view. `info.name` is what users call it, and no other has that name.
struct Table {
  std::string database;
  std::string schema;
  std::string name;
  Value comment;
  TableInfo info;
  std::vector<std::string> stored_types;  // Of each column, where `info` gives an enum's name.

  [[nodiscard]] bool holds_rows() const { return info.type == "table"; }
  [[nodiscard]] std::string sql_name() const { return qualified(database, schema, name); }
};

// Sorted by `info.name`. Of `info`, only the name, the type and the definition are filled in.
Result<std::vector<Table>> list_tables(const Catalog& catalog);
// The same with everything filled in.
Result<std::vector<Table>> describe_tables(const Catalog& catalog);
// Just one, as the catalog has it: an enum by its labels, and a foreign key's parent by its own
// name and schema. An empty one if there is none.
Result<Table> describe_table(const Catalog& catalog, std::string_view schema,
                             std::string_view name);

[[nodiscard]] std::vector<std::string> names_of(const std::vector<Table>& tables);
// Null if there is none. Letter case does not count, as in SQL, and "main." may stand in front.
[[nodiscard]] const Table* find_table(const std::vector<Table>& tables, std::string_view name);

}  // namespace agents::engines::duckdb
