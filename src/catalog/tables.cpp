#include "catalog/tables.hpp"

#include "base/text.hpp"

namespace agents::catalog {

std::vector<const Table*> tables_of(std::size_t kind) {
  std::vector tables(kRecordKinds.at(kind).begin(), kRecordKinds.at(kind).end());
  std::erase(tables, nullptr);
  return tables;
}

std::vector<std::string> columns_of(const Table& table) {
  std::vector<std::string> columns = {std::string(table.owner), std::string(table.part)};
  for (const std::string_view column : split(table.columns, ',')) {
    columns.emplace_back(trim(column));
  }
  std::erase(columns, "");
  return columns;
}

}  // namespace agents::catalog
