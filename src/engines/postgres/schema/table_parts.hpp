#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// A table's entry, taken apart. The texts are views into the entry.
struct TableParts {
  struct Column {
    std::string_view name;
    std::string_view type;
    std::string_view value;       // "DEFAULT …"
    std::string_view generation;  // "GENERATED ALWAYS AS …"
    std::string_view not_null;    // With the constraint's name, if that is given.
    std::string_view collation;   // "COLLATE …"

    // As the catalogs have it.
    [[nodiscard]] std::string spelled_name() const;
    bool operator==(const Column&) const = default;
  };

  std::string_view name;  // As SQL.
  bool is_unlogged = false;
  std::vector<Column> columns;
  std::vector<std::string_view> checks;      // "CONSTRAINT name …"
  std::string_view lineage;                  // "INHERITS …" or "PARTITION BY …"
  std::string_view options;                  // What WITH has in parentheses.
  std::vector<std::string_view> statements;  // Those that follow the CREATE TABLE.

  // Nothing for a table that is OF a type.
  [[nodiscard]] static std::optional<TableParts> of(const Entry& table);

  // Null if there is none.
  [[nodiscard]] const Column* column(std::string_view sql_name) const;
};

}  // namespace agents::engines::postgres
