#include "engines/sqlite/merge/catalog.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::sqlite {
namespace {

// Only its module can tell which tables store a virtual one. Without it, their names must do.
Result<void> find_storage(const StoredTable& table, const std::vector<StoredTable>& all,
                          Catalog& catalog) {
  const Module module = Module::of(table);
  const bool is_known =
      TRY(table.database->integer("SELECT count(*) FROM pragma_module_list WHERE lower(name) = ?",
                                  {module.name})) > 0;
  const std::string key = to_lower(table.name);
  for (const StoredTable& other : all) {
    const std::string name = to_lower(other.name);
    if (other.root == 0 || !name.starts_with(key + '_') || name == module.external_content())
      continue;
    if (!is_known || (other.kind == StoredTable::Kind::kShadow && name.rfind('_') == key.size())) {
      catalog.storage_owners[name] = key;
    }
  }
  return {};
}

}  // namespace

Module Module::of(const StoredTable& table) {
  const std::vector<sql::Token> tokens = sql::tokenize(table.definition, kDialect);
  Module module;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (module.name.empty() && tokens[at].is("USING")) {
      module.name = to_lower(tokens[at + 1].spelled());
    } else if (tokens[at].is("=")) {
      const bool is_blank = tokens[at + 1].is_one_of(", )");
      module.options[to_lower(tokens[at - 1].spelled())] = is_blank ? "" : tokens[at + 1].spelled();
    }
  }
  return module;
}

std::optional<std::string> Module::external_content() const {
  const auto content = options.find("content");
  if ((name != "fts4" && name != "fts5") || content == options.end() || content->second.empty()) {
    return std::nullopt;
  }
  return to_lower(content->second);
}

const StoredTable* Catalog::Owner::find_table(const std::string& table) const {
  const auto found = std::ranges::find(tables, table, &StoredTable::name);
  return found == tables.end() ? nullptr : &*found;
}

Result<Catalog> Catalog::read(const StoredState& state) {
  Catalog catalog;
  const std::vector<StoredTable> tables = TRY(stored_tables(*state.database));
  for (const StoredTable& table : tables) {
    if (table.root == 0) TRY(find_storage(table, tables, catalog));
  }
  for (const StoredTable& table : tables) {
    const std::string key = to_lower(table.name);
    if (table.kind == StoredTable::Kind::kInternal) {
      catalog.internal[key] = table;
    } else if (catalog.storage_owners.contains(key)) {
      catalog.owners[catalog.storage_owners[key]].tables.push_back(table);
    } else {
      Owner& owner = catalog.owners[key];
      owner.name = table.name;
      owner.tables.insert(owner.tables.begin(), table);
    }
  }
  for (const SchemaEntry& entry : state.entries) {
    if (entry.type == "table" || entry.definition.empty()) continue;
    Owner& owner = catalog.owners[catalog.owner_of(entry)];
    if (entry.type == "view") {
      owner.name = entry.name;
      owner.view = &entry;
    } else {
      owner.objects.push_back(&entry);
    }
  }
  return catalog;
}

const Catalog::Owner& Catalog::operator[](const std::string& key) const {
  static const Owner kNobody;
  const auto found = owners.find(key);
  return found == owners.end() ? kNobody : found->second;
}

std::string Catalog::owner_of(const SchemaEntry& entry) const {
  const std::string table = to_lower(entry.table);
  const auto found = storage_owners.find(table);
  return found == storage_owners.end() ? table : found->second;
}

}  // namespace agents::engines::sqlite
