#include "engines/postgres/merge/script_schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/table_parts.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::array<std::string_view, 6> kNameable = {"CONSTRAINT", "DOMAIN",   "FUNCTION",
                                                       "INDEX",      "SEQUENCE", "TYPE"};

// Its type is regclass or one of its kin. Any type of the user's has its schema before it.
bool names_objects(const rows::Column& column) {
  return column.type.starts_with("reg") && !contains(column.type, '.');
}

// A cast may fail or round, a domain may fill or refuse a new column, and what is done to a parent
// reaches its children.
bool can_be_altered(const Item& old_table, const Item& table, const EntryIndex& entries) {
  const auto before = TableParts::of(old_table.entry);
  const auto after = TableParts::of(table.entry);
  if (!before || !after || !after->lineage.empty() || entries.lineage(table.table).size() > 1) {
    return false;
  }
  const auto is_its_child = [&](const Item& other) {
    return other.entry.type == "TABLE" && std::ranges::count(other.needs, &table) > 0;
  };
  const auto is_safe = [&](const TableParts::Column& column) {
    const TableParts::Column* old = before->column(column.name);
    if (old != nullptr) return old->type == column.type && old->collation == column.collation;
    return std::ranges::none_of(table.needs, [&](const Item* needed) {
      return needed->entry.type == "DOMAIN" && contains(column.type, needed->entry.tag);
    });
  };
  return std::ranges::none_of(entries.items(), is_its_child) &&
         std::ranges::all_of(after->columns, is_safe);
}

}  // namespace

ScriptSchema::ScriptSchema(const Version& from, const Version& to, ScriptTarget target)
    : to_(to), speller_(to, target) {
  for (const rows::Table& table : to.snapshot.tables) {
    const rows::Table* old = from.snapshot.table(table.name);
    if (old != nullptr && rows_agree(old, &table) &&
        std::ranges::equal(old->columns, table.columns, {}, &rows::Column::name,
                           &rows::Column::name)) {
      continue;
    }
    note_written(table.name);
  }
  plan(from);
  if (!remakes_what_values_name()) return;
  for (const rows::Table& table : to.snapshot.tables) {
    if (table.excluded || creates(table.name) ||
        std::ranges::none_of(table.columns, names_objects)) {
      continue;
    }
    refilled_.insert(table.name);
    note_written(table.name);
  }
  plan(from);
}

void ScriptSchema::note_written(const std::string& table) {
  written_.insert(table);
  for (std::string& name : to_.entries.lineage(table)) families_.insert(std::move(name));
}

bool ScriptSchema::remakes_what_values_name() const {
  return std::ranges::any_of(plan_.undo, [&](const Entry* entry) {
    const bool can_be_named =
        is_table_or_view(*entry) || std::ranges::count(kNameable, entry->type) > 0;
    return can_be_named && to_.entries.find(entry->identity()) != nullptr;
  });
}

void ScriptSchema::plan(const Version& from) {
  present_.clear();
  target_.clear();
  PlanOptions options;
  for (const Item& item : from.entries.items()) {
    // With another text it has no twin, and so is dropped and created.
    present_.emplace_back(item.entry).create += is_in_the_way(item) ? " " : "";
    const Item* next = to_.entries.find(item.key);
    if (item.entry.type == "TABLE" && next != nullptr && next->entry.create != item.entry.create &&
        !can_be_altered(item, *next, to_.entries)) {
      options.rebuilt_tables.insert(item.table);
    }
    if (item.entry.type == "DATABASE") options.user = item.entry.owner;
  }
  for (const Item& item : to_.entries.items()) target_.push_back(item.entry);
  plan_ = plan_schema(present_, target_, options);
  for (const auto* steps : {&plan_.before_rows, &plan_.indexes, &plan_.after_rows}) {
    for (const Entry* entry : *steps) {
      const bool is_relation = is_table_or_view(*entry) || entry->type == "SEQUENCE";
      if (is_relation) created_.insert(display_name(entry->schema, entry->tag));
    }
  }
}

bool ScriptSchema::is_in_the_way(const Item& item) const {
  const std::string& type = item.entry.type;
  if (type == "FK CONSTRAINT") {
    return families_.contains(item.table) || std::ranges::any_of(item.needs, [&](const Item* each) {
             return families_.contains(each->table);
           });
  }
  if (type == "DISABLED FOREIGN KEYS OF") return !written_.empty();
  return (type == "TRIGGER" || type == "RULE" || type == "CHECK CONSTRAINT") &&
         families_.contains(item.table);
}

// A partition's index cannot be dropped while it is attached.
bool ScriptSchema::goes_with_its_parent(const Entry& entry) const {
  return (entry.type == "INDEX" || entry.type == "CONSTRAINT") &&
         std::ranges::any_of(plan_.undo, [&](const Entry* other) {
           return other->type == "INDEX ATTACH" && other->schema == entry.schema &&
                  (entry.tag == other->tag || entry.tag.ends_with(' ' + other->tag));
         });
}

// It would hide rows from their owner, and from the check of a foreign key.
std::string ScriptSchema::row_security(std::string_view setting) const {
  std::string script;
  for (const Item& table : to_.entries.items()) {
    if (table.entry.type != "TABLE" ||
        !contains(table.entry.create, " FORCE ROW LEVEL SECURITY;")) {
      continue;
    }
    const auto needs_it = [&](const Entry* entry) {
      return std::ranges::count(entry->needs, table.entry.id) > 0;
    };
    if (!families_.contains(table.table) && !creates(table.table) &&
        std::ranges::none_of(plan_.after_rows, needs_it)) {
      continue;
    }
    script += fmt::format("ALTER TABLE ONLY {} {} ROW LEVEL SECURITY;\n",
                          qualified_name(table.entry.schema, table.entry.tag), setting);
  }
  return script;
}

Result<std::string> ScriptSchema::creation_of(const std::vector<const Entry*>& entries) const {
  std::string script;
  for (const Entry* entry : entries) script += TRY(speller_.creation(*entry));
  return script;
}

Result<std::string> ScriptSchema::before_rows() const {
  std::string script;
  for (const Entry* entry : plan_.undo) {
    if (!goes_with_its_parent(*entry)) script += speller_.removal(*entry);
  }
  for (const Entry* entry : plan_.new_owners) script += speller_.ownership(*entry);
  script += TRY(creation_of(plan_.before_rows));
  return script + row_security("NO FORCE");
}

Result<std::string> ScriptSchema::indexes() const {
  return creation_of(plan_.indexes);
}

Result<std::string> ScriptSchema::after_rows() const {
  std::string script;
  for (const auto* steps : {&plan_.after_rows, &plan_.last}) script += TRY(creation_of(*steps));
  return script + row_security("FORCE");
}

bool ScriptSchema::awaits_indexes(const rows::Table& table) const {
  return creates(table.name) && std::ranges::any_of(table.columns, names_objects);
}

}  // namespace agents::engines::postgres
