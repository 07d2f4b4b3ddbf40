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
  Link* session = nullptr;  // Whose view of it, if not that of the instance's own.

  // `more` goes on from a WHERE clause.
  Result<std::vector<Row>> list(std::string_view kind, std::string_view columns,
                                std::string_view more = {}) const {
    return instance.all(
        fmt::format("SELECT {} FROM system.main.duckdb_{}() WHERE database_name = {} {}", columns,
                    kind, literal(database), more),
        session);
  }
};

// What users call an object: its schema is left out if it is `main`.
[[nodiscard]] inline std::string display_name(std::string_view schema, std::string_view name) {
  return schema == "main" ? std::string(name) : fmt::format("{}.{}", schema, name);
}

// What SQL calls it within its database.
[[nodiscard]] inline std::string local_name(std::string_view schema, std::string_view name) {
  return (schema == "main" ? "" : kDialect.quote(schema) + ".") + kDialect.quote(name);
}

[[nodiscard]] inline std::string qualified(std::string_view database, std::string_view schema,
                                           std::string_view name) {
  return kDialect.quote(database) + "." + kDialect.quote(schema) + "." + kDialect.quote(name);
}

// What a user's type stands for: "ENUM('a', 'b')".
inline Result<std::string> type_behind(const Catalog& catalog, std::string_view schema,
                                       std::string_view name) {
  const std::string type = qualified(catalog.database, schema, name);
  return catalog.instance.all(fmt::format("SELECT typeof(NULL::{})", type), catalog.session)
      .map([](const std::vector<Row>& rows) { return text_in(rows.at(0).at(0)); });
}

// A statement that the catalog gives, without its closing semicolon.
[[nodiscard]] inline std::string definition_in(const Value& value) {
  std::string text(trim(text_in(value)));
  if (text.ends_with(';')) text.pop_back();
  return text;
}

}  // namespace agents::engines::duckdb
