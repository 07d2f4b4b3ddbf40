#include "engines/mysql/merge/scratch_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/stand_ins.hpp"

namespace agents::engines::mysql {

Result<std::unique_ptr<ScratchTable>> ScratchTable::create(Link& link,
                                                           const std::vector<std::string>& elements,
                                                           std::string_view defaults,
                                                           std::vector<rows::Column> stored) {
  rows::Table table{.name = new_stand_in_name(), .columns = std::move(stored)};
  const std::string text = fmt::format(
      "CREATE TEMPORARY TABLE {} (\n  {},\n  {} bigint AUTO_INCREMENT PRIMARY KEY\n) "
      "ENGINE=InnoDB{}",
      table.name, join(elements, ",\n  "), kOrdinal, defaults);
  TRY(retitled(link.run(text), "cannot create a temporary table"));
  return std::make_unique<ScratchTable>(link, std::move(table), text);
}

Result<std::unique_ptr<ScratchTable>> ScratchTable::like(Link& link, const TableParts& parts,
                                                         const rows::Table& table,
                                                         const std::vector<std::string>& names,
                                                         bool indexed) {
  const std::vector<const TableParts::Column*> columns = with_inputs(parts, names);
  std::vector<std::string> elements;
  std::vector<rows::Column> stored;
  for (const TableParts::Column* column : columns) {
    elements.push_back(fmt::format("{} {} {}", quote_name(column->name), column->holding,
                                   column->generation.empty() ? "NULL" : column->generation));
    const auto found = std::ranges::find(table.columns, column->name, &rows::Column::name);
    if (found != table.columns.end()) stored.push_back(*found);
  }
  const auto is_there = [&](const std::string& name) {
    return std::ranges::count(columns, parts.column(name)) > 0;
  };
  for (const TableParts::Key& key : parts.keys) {
    const auto end = std::ranges::find_if_not(key.columns, is_there);
    if (!indexed || !key.plain || contains(key.text, " USING HASH")) continue;
    std::vector<std::string> start;
    std::transform(key.columns.begin(), end, std::back_inserter(start), quote_name);
    if (!start.empty()) elements.push_back("KEY (" + join(start, ", ") + ")");
  }
  auto created = create(link, elements, parts.defaults, std::move(stored));
  if (created || !indexed || !is_refusal(created.error())) return created;
  return like(link, parts, table, names);
}

ScratchTable::ScratchTable(Link& link, rows::Table table, std::string_view create_table)
    : link_(link), table_(std::move(table)), format_(RowFormat::of(table_, create_table)) {}

ScratchTable::~ScratchTable() {
  std::ignore = link_.run("DROP TEMPORARY TABLE " + name());
}

Result<void> ScratchTable::add(std::string_view line) {
  if (!inserter_) inserter_.emplace(channel_.emplace(TRY(RowChannel::open(link_, format_, {}))));
  return inserter_->add(line);
}

Result<void> ScratchTable::flush() {
  return inserter_ ? inserter_->flush() : Result<void>();
}

Result<void> ScratchTable::clear() {
  return link_.run("DELETE FROM " + name());
}

// InnoDB reads a table without further keys by its primary key.
Result<std::vector<std::string>> ScratchTable::lines() {
  std::vector<std::string> found;
  TRY(format_.scan(link_, [&](std::string_view line) {
    found.emplace_back(line);
    return Result<void>();
  }));
  return found;
}

std::vector<const TableParts::Column*> with_inputs(const TableParts& parts,
                                                   std::vector<std::string> names) {
  std::set<const TableParts::Column*> found;
  while (!names.empty()) {
    const TableParts::Column* column = parts.column(names.back());
    names.pop_back();
    if (column != nullptr && found.insert(column).second)
      names.insert(names.end(), column->inputs.begin(), column->inputs.end());
  }
  return {found.begin(), found.end()};
}

}  // namespace agents::engines::mysql
