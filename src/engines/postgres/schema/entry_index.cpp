#include "engines/postgres/schema/entry_index.hpp"

#include <algorithm>
#include <array>

#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/undumped.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

// These are part of a table that they need.
constexpr std::array<std::string_view, 10> kPartsOfTables = {"DEFAULT", "DISABLED FOREIGN KEYS OF",
                                                             "INDEX",   "INDEX ATTACH",
                                                             "POLICY",  "PUBLICATION TABLE",
                                                             "RULE",    "STATISTICS",
                                                             "TRIGGER", kInvalidIndex};

// Operators, and their classes and families, may share a tag.
std::string key_of_entry(const Entry& entry) {
  return entry.type.starts_with("OPERATOR") ? entry.identity() + entry.drop : entry.identity();
}

// The relation that is named after those words; empty if there is none.
std::string relation_after(const Entry& entry, ddl::Words words) {
  const std::vector<sql::Token> tokens = sql::first_tokens(entry.create, 16, kDialect);
  std::size_t at = ddl::find(tokens, words) + words.size();
  if (sql::is_at(tokens, at, "ONLY") && !sql::is_at(tokens, at + 1, ".")) ++at;
  if (!sql::is_at(tokens, at + 1, ".") || at + 2 >= tokens.size()) return {};
  return display_name(tokens[at].spelled(), tokens[at + 2].spelled());
}

// As far as its own text tells.
std::string table_named_by(const Entry& entry) {
  if (is_table_or_view(entry) || entry.type == "TABLE ATTACH") {
    return display_name(entry.schema, entry.tag);
  }
  if (entry.type == "SEQUENCE OWNED BY") return relation_after(entry, {"OWNED", "BY"});
  const bool alters =
      entry.create.starts_with("ALTER TABLE ") || entry.create.starts_with("ALTER FOREIGN TABLE ");
  return alters ? relation_after(entry, {"TABLE"}) : "";
}

}  // namespace

bool is_table_or_view(const Entry& entry) {
  return entry.type == "TABLE" || entry.type == "FOREIGN TABLE" || entry.type.ends_with("VIEW");
}

EntryIndex::EntryIndex(Entries entries) {
  items_.reserve(entries.size());
  std::map<std::uint64_t, const Item*> by_id;
  for (Entry& entry : entries) {
    Item& item = items_.emplace_back(Item{.entry = std::move(entry)});
    item.key = key_of_entry(item.entry);
    while (!by_key_.emplace(item.key, &item).second) item.key += '+';
    by_id[item.entry.id] = &item;
    if (is_table_or_view(item.entry) || item.entry.type == "SEQUENCE") {
      relations_[display_name(item.entry.schema, item.entry.tag)] = &item;
    }
  }
  for (Item& item : items_) {
    for (const std::uint64_t id : item.entry.needs) {
      const auto needed = by_id.find(id);
      if (needed != by_id.end()) item.needs.push_back(needed->second);
    }
  }
  assign_tables();
}

void EntryIndex::assign_tables() {
  for (Item& item : items_) {
    const Entry& entry = item.entry;
    if (item.table.empty()) item.table = table_named_by(entry);
    if (entry.type == "TABLE ATTACH") parents_[item.table] = relation_after(entry, {"TABLE"});
    if (entry.type != "SEQUENCE OWNED BY") continue;
    const auto sequence = relations_.find(display_name(entry.schema, entry.tag));
    if (sequence != relations_.end()) sequence->second->table = item.table;
  }
  for (Item& item : items_) {
    if (item.table.empty()) item.table = table_needed_by(item);
    if (!item.table.empty() && !is_table_or_view(item.entry)) parts_.emplace(item.table, &item);
  }
}

// A trigger, rule or policy may need several, but its tag begins with its own. What ties a
// partition to its parent goes with the partition.
std::string EntryIndex::table_needed_by(const Item& item) const {
  const Entry& entry = item.entry;
  const bool is_remark =
      entry.type == "COMMENT" || entry.type == "ACL" || entry.type == "SECURITY LABEL";
  if (!is_remark && std::ranges::count(kPartsOfTables, entry.type) == 0) return {};
  std::string best;
  std::pair<std::size_t, std::size_t> best_rank;
  for (const Item* needed : item.needs) {
    if (needed->table.empty() || (!is_remark && !is_table_or_view(needed->entry))) continue;
    const bool is_named =
        needed->entry.schema == entry.schema && entry.tag.starts_with(needed->entry.tag + ' ');
    const std::pair rank(is_named ? needed->entry.tag.size() : 0, lineage(needed->table).size());
    if (rank <= best_rank) continue;
    best = needed->table;
    best_rank = rank;
  }
  return best;
}

const EntryIndex::Item* EntryIndex::find(const std::string& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

const EntryIndex::Item* EntryIndex::relation(const std::string& name) const {
  const auto found = relations_.find(name);
  return found == relations_.end() ? nullptr : found->second;
}

const EntryIndex::Item* EntryIndex::table(const std::string& name) const {
  const Item* found = relation(name);
  return found != nullptr && found->entry.type == "TABLE" ? found : nullptr;
}

std::vector<std::string> EntryIndex::lineage(const std::string& name) const {
  std::vector<std::string> names = {name};
  for (auto parent = parents_.find(name);
       parent != parents_.end() && names.size() <= parents_.size();
       parent = parents_.find(names.back())) {
    names.push_back(parent->second);
  }
  return names;
}

std::vector<const EntryIndex::Item*> EntryIndex::parts_of(const std::string& name) const {
  std::vector<const Item*> parts;
  for (auto [each, end] = parts_.equal_range(name); each != end; ++each) {
    parts.push_back(each->second);
  }
  return parts;
}

}  // namespace agents::engines::postgres
