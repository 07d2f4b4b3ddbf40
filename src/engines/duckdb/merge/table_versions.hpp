#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/duckdb/merge/workbench.hpp"
#include "rows/merge/table_source.hpp"

namespace agents::engines::duckdb {

// A table that ours and theirs both have, for a TableMerge. Its scratch tables last until the next
// one is used. After its fields, each line has the row's rowid, which a merge passes over.
class TableVersions final : public rows::TableSource {
 public:
  TableVersions(const Workbench& bench, std::string name);

  // Leaves out all rows but those under the noted keys, where a version is like the base.
  Result<void> narrow(const std::string& keys);

  [[nodiscard]] const rows::TableShape& shape(Role role) const override { return shapes_[role]; }
  Result<void> read(Role role, Extent extent, const rows::LineSink& sink) override;
  Result<std::optional<std::string>> default_of(Role role,
                                                const rows::ColumnShape& column) override;
  [[nodiscard]] Value value_of(Role role, const rows::ColumnShape& column,
                               std::string_view field) const override;
  Result<std::vector<bool>> match(Role role, const std::string& condition,
                                  std::span<const std::string_view> lines) override;

  // The stored_rows() that read() gives.
  [[nodiscard]] std::string relation(Role role, Extent extent) const;
  // The table whose column `v` has the values that default_of() gave. Empty if it gave none.
  [[nodiscard]] std::string defaults_of(const rows::ColumnShape& column) const;

  [[nodiscard]] static std::string_view rowid_in(std::string_view line);
  [[nodiscard]] static std::string_view fields_in(std::string_view line);

 private:
  struct Defaults {
    std::string table;
    std::vector<std::string> unused;  // Fields. Empty after a refill if there are none to be had.
    bool is_constant = false;
  };

  Result<void> refill(Defaults& defaults, const Table& table, const rows::ColumnShape& column);

  const Workbench& bench_;
  std::string name_;
  Three<const Table*> tables_;
  Three<rows::TableShape> shapes_;
  Three<std::string> narrowed_;  // Empty where all rows have to be read.
  std::map<const rows::ColumnShape*, Defaults> defaults_;
  std::optional<Three<std::vector<bool>>> matches_;
};

}  // namespace agents::engines::duckdb
