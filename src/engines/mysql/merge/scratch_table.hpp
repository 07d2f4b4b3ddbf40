#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/restore/row_statements.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {

// A temporary table, through which the server judges stored rows. It has no constraint, and a
// pinned session can use it while it has locked other tables.
class ScratchTable {
 public:
  // The column that counts up as rows are added.
  static constexpr std::string_view kOrdinal = "`agents ordinal`";

  // `elements` are its columns and keys, `defaults` its options, and `stored` the columns that
  // add() gives values. The session must outlive it.
  static Result<std::unique_ptr<ScratchTable>> create(Link& link,
                                                      const std::vector<std::string>& elements,
                                                      std::string_view defaults,
                                                      std::vector<rows::Column> stored);
  // With those of a table's columns that are named, or that a named one is computed from. If it is
  // `indexed`, it also has the keys that use no others.
  static Result<std::unique_ptr<ScratchTable>> like(Link& link, const TableParts& parts,
                                                    const rows::Table& table,
                                                    const std::vector<std::string>& names,
                                                    bool indexed = false);

  ScratchTable(Link& link, rows::Table table, std::string_view create_table);
  ScratchTable(const ScratchTable&) = delete;
  ScratchTable& operator=(const ScratchTable&) = delete;
  ~ScratchTable();

  [[nodiscard]] const std::string& name() const { return table_.name; }
  [[nodiscard]] const std::vector<rows::Column>& columns() const { return table_.columns; }

  Result<void> add(std::string_view line);
  Result<void> flush();
  Result<void> clear();
  // In the order in which they were added.
  Result<std::vector<std::string>> lines();

 private:
  Link& link_;
  rows::Table table_;
  RowFormat format_;
  std::optional<RowChannel> channel_;
  std::optional<Inserter> inserter_;
};

// The named columns and all that they are computed from, in the table's order.
[[nodiscard]] std::vector<const TableParts::Column*> with_inputs(const TableParts& parts,
                                                                 std::vector<std::string> names);

}  // namespace agents::engines::mysql
