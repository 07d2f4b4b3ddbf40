#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "engines/duckdb/client/instance.hpp"
#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {

// One of the databases of an instance, as DuckDB's `duckdb_KIND()` functions list it.
struct Catalog {
  const Instance& instance;
  std::string database;

  // `more` goes on from a WHERE clause.
  [[nodiscard]] Result<std::vector<Row>> list(std::string_view kind, std::string_view columns,
                                              std::string_view more = {}) const {
    return instance.all(
        fmt::format("SELECT {} FROM system.main.duckdb_{}() WHERE database_name = {} {}", columns,
                    kind, literal(database), more));
  }
};

// What users call an object: its schema is left out if it is `main`.
[[nodiscard]] inline std::string display_name(std::string_view schema, std::string_view name) {
  return schema == "main" ? std::string(name) : fmt::format("{}.{}", schema, name);
}

[[nodiscard]] inline std::string qualified(std::string_view database, std::string_view schema,
                                           std::string_view name) {
  return kDialect.quote(database) + "." + kDialect.quote(schema) + "." + kDialect.quote(name);
}

// What a user's type stands for: "ENUM('a', 'b')".
[[nodiscard]] inline Result<std::string> type_behind(const Catalog& catalog,
                                                     std::string_view schema,
                                                     std::string_view name) {
  return catalog.instance
      .value(fmt::format("SELECT typeof(NULL::{})", qualified(catalog.database, schema, name)))
      .map(text_in);
}

// A statement that the catalog gives, without its closing semicolon.
[[nodiscard]] inline std::string definition_in(const Value& value) {
  std::string text(trim(text_in(value)));
  if (text.ends_with(';')) text.pop_back();
  return text;
}

}  // namespace agents::engines::duckdb
