#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"
#include "agents/schema.hpp"
#include "sql/dialect.hpp"

// An engine's catalog, for resources and for the DBX agents alike. An empty string stands for
// "none".
namespace agents::sql {

// Where names are looked up. An empty part means the connection's current one.
struct Scope {
  std::string database;
  std::string schema;
};

namespace meta {

struct Database {
  std::string name;
  std::string comment;
  std::string character_set;
  std::string collation;
};

struct Schema {
  std::string name;
  bool system = false;
};

struct Object {
  std::string name;
  std::string type;  // What normalized_type() gives.
  std::string comment;
  std::string signature;  // A routine's parameters.

  [[nodiscard]] bool has_columns() const { return type == "TABLE" || type.ends_with("VIEW"); }
};

struct Constraint {
  std::string name;
  std::string type;        // "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK" or "EXCLUDE".
  std::string definition;  // As it stands in CREATE TABLE, without the name.
  std::vector<std::string> columns;
  bool deferrable = false;
  bool initially_deferred = false;
  bool valid = true;
};

}  // namespace meta

// An engine's word for a kind of object as "TABLE", "VIEW" or "MATERIALIZED_VIEW" if it is one of
// those ("BASE TABLE", "system view"), and otherwise in the same style: "FUNCTION".
[[nodiscard]] std::string normalized_type(std::string_view type);

// Takes the precision and scale, or the length, from the type: "DECIMAL(8,2)", "VARCHAR(40)".
void take_sizes_from_type(ColumnInfo& column);

// A default as engines print it, where an empty text means that there is none.
[[nodiscard]] std::optional<std::string> default_from(std::string text);

// What users call a table of some schema.
using TableNamer = std::function<std::string(std::string_view schema, std::string_view table)>;

// Lists may come in any order, except that columns are in table order. A table
// that does not exist has empty lists. Names are users' text: bind or quote them.
class Metadata {
 public:
  // The dialect must outlive it.
  explicit Metadata(const Dialect& dialect) : dialect_(dialect) {}
  virtual ~Metadata() = default;

  // The scope with its gaps filled. A part stays empty if the engine has no such notion.
  virtual Result<Scope> resolve(const Scope& scope) = 0;

  // From here on, each scope is one that resolve() has given.

  virtual Result<std::vector<meta::Database>> databases() = 0;
  virtual Result<std::vector<meta::Schema>> schemas(const Scope& scope) = 0;
  // Tables and views.
  virtual Result<std::vector<meta::Object>> tables(const Scope& scope) = 0;
  virtual Result<std::vector<ColumnInfo>> columns(const Scope& scope, std::string_view table) = 0;
  // The primary key's is among them.
  virtual Result<std::vector<IndexInfo>> indexes(const Scope& scope, std::string_view table) = 0;
  // Outgoing.
  virtual Result<std::vector<ForeignKeyInfo>> foreign_keys(const Scope& scope,
                                                           std::string_view table) = 0;

  // By default there are none of these three.
  virtual Result<std::vector<meta::Object>> routines(const Scope& scope);
  virtual Result<std::vector<TriggerInfo>> triggers(const Scope& scope, std::string_view table);
  virtual Result<std::vector<std::string>> data_types();

  // By default, those that the indexes and the foreign keys stand for.
  virtual Result<std::vector<meta::Constraint>> constraints(const Scope& scope,
                                                            std::string_view table);
  // The statements that create a table with its indexes; empty if there is no such table. By
  // default they are built from the lists above.
  virtual Result<std::string> table_ddl(const Scope& scope, std::string_view table);
  // The statement that creates a view, a routine or a trigger; empty if there is no such object.
  // `table` is a trigger's, or empty. By default it fails with kUnsupported.
  virtual Result<std::string> source(const Scope& scope, const meta::Object& object,
                                     std::string_view table);

  // Fills in the columns, keys, indexes and triggers of the table `name`. Without `namer`, a table
  // that it refers to has its schema in front if that is another one.
  Result<void> describe(const Scope& scope, std::string_view name, TableInfo& table,
                        const TableNamer& namer = {});

 protected:
  // "schema"."name", or "name" if there is no schema.
  [[nodiscard]] std::string qualified(std::string_view schema, std::string_view name) const;

 private:
  std::string quoted_list(const std::vector<std::string>& names) const;
  std::string definition_of(const ForeignKeyInfo& key) const;
  std::string definition_of(const IndexInfo& index, std::string_view table) const;

  const Dialect& dialect_;
};

}  // namespace agents::sql
