#pragma once

#include <string>
#include <vector>

#include "engines/duckdb/schema/catalog.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

struct Object : sql::SchemaObject {
  std::string schema;
  std::string bare_name;
  std::string target;   // What follows DROP, or for a comment COMMENT ON: `VIEW "s"."v"`.
  std::string subject;  // The id of what an index or a comment is on, or of a column's table.
  std::vector<std::string> users;  // The tables that take numbers from a sequence.

  [[nodiscard]] std::string id() const { return type + " " + name; }
  [[nodiscard]] std::string sql_name() const { return local_name(schema, bare_name); }
};

// Schemas, types, sequences, tables, macros, views, indexes and comments, each after what it uses.
// A sequence starts at its next value.
Result<std::vector<Object>> describe_objects(const Catalog& catalog);
Result<std::vector<sql::SchemaObject>> read_objects(const Catalog& catalog);

// Whether a table of that schema and definition takes numbers from the sequence. Another among the
// `objects` may be the one that is meant.
[[nodiscard]] bool uses_sequence(const std::string& schema, std::string_view definition,
                                 const Object& sequence, const std::vector<Object>& objects);

}  // namespace agents::engines::duckdb
