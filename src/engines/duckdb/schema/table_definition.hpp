#pragma once

#include <map>
#include <string>
#include <vector>

#include "engines/duckdb/schema/tables.hpp"

namespace agents::engines::duckdb {

struct ColumnDefinition {
  std::string name;
  std::string type;
  std::string options;  // All that follows the type: "DEFAULT(1) NOT NULL".
  bool stored = true;   // It is not generated.

  bool operator==(const ColumnDefinition&) const = default;
};

struct ForeignKey {
  std::vector<std::string> columns;
  std::string parent;  // In the same schema.
  std::vector<std::string> parent_columns;
};

// What it takes to create a table again, which is more than the DDL that DuckDB prints. That lacks
// compressions and a table's foreign keys to itself, and spells the constant 1e0 as a decimal.
struct TableDefinition {
  std::vector<ColumnDefinition> columns;
  std::vector<std::string> constraints;  // Those that are no column's options.
  bool is_complete = true;               // False if it has a collation inside a nested type.

  // `siblings` are the tables of its database.
  static Result<TableDefinition> of(const Instance& instance, const Table& table,
                                    const std::vector<Table>& siblings);

  [[nodiscard]] std::string create(const std::string& sql_name) const;
  [[nodiscard]] std::vector<ColumnDefinition> stored_columns() const;
  [[nodiscard]] std::vector<ForeignKey> foreign_keys() const;

  bool operator==(const TableDefinition&) const = default;
};

// The new names of columns, by their old ones in lower case.
using Renames = std::map<std::string, std::string>;

// A constraint, an index or a column's options, with those names replaced inside its parentheses.
[[nodiscard]] std::string with_columns_renamed(const std::string& text, const Renames& renames);

}  // namespace agents::engines::duckdb
