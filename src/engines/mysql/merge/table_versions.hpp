#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/merge/scratch_table.hpp"
#include "engines/mysql/schema/definitions.hpp"
#include "rows/merge/stored_source.hpp"

namespace agents::engines::mysql {

// Gives a pinned session. It is only asked where the server has to work something out.
using Server = std::function<Result<Link*>()>;

// Three versions of a table, for the merge of their rows.
class TableVersions final : public rows::StoredSource {
 public:
  // The base's rows are null if it lacks the table; it then has the definition of ours. The rows
  // and the server must outlive it.
  TableVersions(const Three<const Definition*>& definitions,
                const Three<const rows::Table*>& tables, const Server& server, const Job& job);

  [[nodiscard]] const TableParts& parts(Role role) const { return parts_[role]; }

  [[nodiscard]] const rows::TableShape& shape(Role role) const override { return shapes_[role]; }
  Result<std::optional<std::string>> default_of(Role role,
                                                const rows::ColumnShape& column) override;
  Result<std::vector<bool>> match(Role role, const std::string& condition,
                                  std::span<const std::string_view> lines) override;

 private:
  [[nodiscard]] rows::TableShape shape_of(Role role) const;
  [[nodiscard]] const rows::Table& stored(Role role) const;
  // Empty if the server cannot give them from the column alone.
  Result<std::vector<std::string>> fetch_defaults(Role role, const TableParts::Column& column,
                                                  std::size_t count);

  Three<const rows::Table*> stored_;
  const Server& server_;
  Three<TableParts> parts_;
  Three<rows::TableShape> shapes_;
  std::map<const TableParts::Column*, std::optional<std::vector<std::string>>> defaults_;
  Three<std::unique_ptr<ScratchTable>> matched_;
};

}  // namespace agents::engines::mysql
