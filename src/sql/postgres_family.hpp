#pragma once

#include "sql/metadata.hpp"
#include "sql/records.hpp"

namespace agents::sql {

// The catalog of any engine that has PostgreSQL's `pg_catalog`, whatever the wire to it. A member
// of the family overrides what it does differently.
class PostgresFamilyMetadata : public Metadata {
 public:
  PostgresFamilyMetadata(const Dialect& dialect, Lookup lookup)
      : Metadata(dialect), lookup_(std::move(lookup)) {}

  // The database is always the connection's own.
  Result<Scope> resolve(const Scope& scope) override;
  Result<std::vector<meta::Database>> databases() override;
  Result<std::vector<meta::Schema>> schemas(const Scope& scope) override;
  Result<std::vector<meta::Object>> tables(const Scope& scope) override;
  Result<std::vector<meta::Object>> routines(const Scope& scope) override;
  Result<std::vector<ColumnInfo>> columns(const Scope& scope, std::string_view table) override;
  Result<std::vector<IndexInfo>> indexes(const Scope& scope, std::string_view table) override;
  Result<std::vector<ForeignKeyInfo>> foreign_keys(const Scope& scope,
                                                   std::string_view table) override;
  Result<std::vector<TriggerInfo>> triggers(const Scope& scope, std::string_view table) override;
  Result<std::vector<meta::Constraint>> constraints(const Scope& scope,
                                                    std::string_view table) override;
  Result<std::vector<std::string>> data_types() override;
  Result<std::string> source(const Scope& scope, const meta::Object& object,
                             std::string_view table) override;

  // A string that means the same whatever `standard_conforming_strings` says.
  [[nodiscard]] static std::string literal(std::string_view text);

 protected:
  // Runs the query with `{schema}` and `{name}` standing for those two as strings, and
  // `{relation}` for the oid of the relation that they name.
  Result<Records> look_up(std::string_view query, const Scope& scope = {},
                          std::string_view name = {}) const;

 private:
  Lookup lookup_;
};

}  // namespace agents::sql
