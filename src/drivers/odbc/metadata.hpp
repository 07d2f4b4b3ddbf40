#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers/odbc/link.hpp"
#include "sql/metadata.hpp"
#include "sql/records.hpp"

namespace agents::drivers::odbc {

// The catalog as ODBC's standard functions give it. They know no DDL.
class StandardMetadata final : public sql::Metadata {
 public:
  // The link and the dialect must outlive it. `current_schema` is a query that gives it, or empty.
  // A `schema` that is not empty takes its place.
  StandardMetadata(Link& link, const sql::Dialect& dialect, std::string_view current_schema,
                   std::string schema);

  Result<sql::Scope> resolve(const sql::Scope& scope) override;
  Result<std::vector<sql::meta::Database>> databases() override;
  Result<std::vector<sql::meta::Schema>> schemas(const sql::Scope& scope) override;
  Result<std::vector<sql::meta::Object>> tables(const sql::Scope& scope) override;
  Result<std::vector<sql::meta::Object>> routines(const sql::Scope& scope) override;
  Result<std::vector<ColumnInfo>> columns(const sql::Scope& scope, std::string_view table) override;
  Result<std::vector<IndexInfo>> indexes(const sql::Scope& scope, std::string_view table) override;
  Result<std::vector<ForeignKeyInfo>> foreign_keys(const sql::Scope& scope,
                                                   std::string_view table) override;
  Result<std::vector<TriggerInfo>> triggers(const sql::Scope& scope,
                                            std::string_view table) override;
  Result<std::vector<std::string>> data_types() override;

  [[nodiscard]] bool has_schemas() const { return has_schemas_; }

 private:
  class Names;

  Result<std::string> default_schema();
  // Its columns are in key order, and empty if the table has none.
  Result<IndexInfo> primary_key(const sql::Scope& scope, std::string_view table);
  // A row for each column of each index, by its place there.
  Result<sql::Records> index_parts(const sql::Scope& scope, std::string_view table);

  Link& link_;
  std::string current_schema_;
  std::string schema_;
  std::string escape_;  // What keeps `_` and `%` from matching other characters.
  bool has_catalogs_;
  bool has_schemas_;
};

}  // namespace agents::drivers::odbc
