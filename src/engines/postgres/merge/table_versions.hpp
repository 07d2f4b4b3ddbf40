#pragma once

#include <optional>
#include <string>

#include "engines/postgres/merge/defaults.hpp"
#include "engines/postgres/schema/table_parts.hpp"
#include "rows/merge/stored_source.hpp"

namespace agents::engines::postgres {

// One version of a table, as a merge needs it.
struct TableVersion {
  const Item* item = nullptr;  // Null for an extension's table.
  std::optional<TableParts> parts;
  rows::Table rows;  // A partitioned table has its columns here, and one without a name as its key.
  rows::TableShape shape;

  // The version must have the table, and outlive the result.
  [[nodiscard]] static TableVersion of(const Version& version, const std::string& name);

  // Null if it is inherited.
  [[nodiscard]] const TableParts::Column* own_column(const std::string& name) const;
  // Null if it is generated.
  [[nodiscard]] const rows::Column* stored_column(const std::string& name) const;
};

// Three versions of a table, with the server to work out defaults and conditions.
class ServerSource final : public rows::StoredSource {
 public:
  // The link may be null. `alias` is what a condition calls the table. All must outlive it.
  ServerSource(const Three<TableVersion>& tables, Defaults& defaults, std::string alias, Link* link,
               const Job& job)
      : StoredSource({&tables.base.rows, &tables.ours.rows, &tables.theirs.rows}, job),
        tables_(tables),
        defaults_(defaults),
        alias_(std::move(alias)),
        link_(link) {}

  [[nodiscard]] const rows::TableShape& shape(Role role) const override {
    return tables_[role].shape;
  }
  Result<std::optional<std::string>> default_of(Role role,
                                                const rows::ColumnShape& column) override;
  Result<std::vector<bool>> match(Role role, const std::string& condition,
                                  std::span<const std::string_view> lines) override;

 private:
  const Three<TableVersion>& tables_;
  Defaults& defaults_;
  std::string alias_;
  Link* link_;
};

}  // namespace agents::engines::postgres
