#include "engines/sqlite/merge/objects.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/ddl.hpp"

namespace agents::engines::sqlite {

Result<void> ObjectMerge::merge_view(const std::string& key) {
  Three<const SchemaEntry*> entries;
  for (const Role role : kRoles) entries[role] = draft_.versions().catalog(role)[key].view;
  return decide(key, entries, std::nullopt);
}

Result<void> ObjectMerge::merge_objects_of(const std::string& key, std::optional<Role> whose) {
  std::map<std::string, Three<const SchemaEntry*>> objects;
  for (const Role role : kRoles) {
    for (const SchemaEntry* entry : draft_.versions().catalog(role)[key].objects) {
      objects[entry->type + ' ' + to_lower(entry->name)][role] = entry;
    }
  }
  for (const auto& [name, entries] : objects) TRY(decide(key, entries, whose));
  return {};
}

Result<void> ObjectMerge::decide(const std::string& key, const Three<const SchemaEntry*>& entries,
                                 std::optional<Role> whose) {
  rows::Texts texts;
  const SchemaEntry* any = nullptr;
  for (const Role role : kRoles) {
    if (entries[role] == nullptr) continue;
    any = entries[role];
    texts[role] = any->definition;
  }
  if (any == nullptr) return {};
  const Role from =
      whose ? *whose : rows::merge_definition(any->type, any->name, texts, draft_.merge());
  if (entries[from] != nullptr) wanted_.push_back({key, entries[from], from});
  if (entries.ours == nullptr || texts[from] == texts.ours) return {};
  return draft_->run(
      fmt::format("DROP {} IF EXISTS main.{}", any->type, kDialect.quote(any->name)));
}

Result<void> ObjectMerge::create_missing() {
  std::set<std::string> definitions;
  std::set<std::string> owners;
  for (SchemaEntry& entry : TRY(read_entries(*draft_))) {
    if (entry.type == "table" || entry.type == "view") owners.insert(to_lower(entry.name));
    definitions.insert(std::move(entry.definition));
  }
  // The views were decided first, so they are there before their triggers.
  for (const Wanted& object : wanted_) {
    const SchemaEntry& entry = *object.entry;
    const auto edits = draft_.edits.find(object.key);
    if (edits != draft_.edits.end() && edits->second.has_failed) continue;
    if (definitions.contains(entry.definition)) continue;
    if (entry.type == "view") owners.insert(object.key);
    if (object.from == Role::kTheirs && !owners.contains(to_lower(entry.table))) {
      draft_.merge().refuse({.kind = Conflict::Kind::kSchema,
                             .object = entry.name,
                             .theirs = entry.definition,
                             .reason = "its table was dropped or renamed since"});
      continue;
    }
    TRY(draft_.attempt(entry.table, [&] { return create(object); }));
  }
  return {};
}

Result<void> ObjectMerge::create(const Wanted& object) {
  const SchemaEntry& entry = *object.entry;
  Result<void> made = draft_.define(object.key, entry.definition);
  if (made || made.error().code != ErrorCode::kEngine) return made;
  const std::uint64_t conflicts = draft_.merge().conflicts.count;
  if (made.error().message.starts_with("UNIQUE constraint")) TRY(list_duplicates(object));
  if (draft_.merge().conflicts.count > conflicts) return {};
  Conflict conflict{.kind = Conflict::Kind::kSchema,
                    .object = entry.table,
                    .reason = fmt::format("the {} {} would not fit the result: {}", entry.type,
                                          entry.name, made.error().message)};
  (object.from == Role::kOurs ? conflict.ours : conflict.theirs) = entry.definition;
  draft_.merge().block(std::move(conflict));
  return {};
}

// Each row that has the same values as an earlier one.
Result<void> ObjectMerge::list_duplicates(const Wanted& index) {
  const Table table = TRY(draft_.describe({.name = index.entry->table}));
  const IndexDefinition definition = parse_index(index.entry->definition);
  std::string filter = definition.filter.empty() ? "1" : "(" + definition.filter + ")";
  for (const std::string& part : definition.parts) filter += " AND (" + part + ") IS NOT NULL";
  const std::string query = fmt::format(
      "SELECT * FROM (SELECT row_number() OVER (PARTITION BY {}) AS agents_copy, {} FROM {}"
      " WHERE {}) WHERE agents_copy > 1",
      join(definition.parts, ", "), quoted_list(table.fields), table.sql_name(), filter);
  std::string line;
  return draft_->for_each(query, {}, [&](const sqlite_api::Statement& row) {
    read_fields(row, 1, table.text, line);
    draft_.merge().block({.kind = Conflict::Kind::kConstraint,
                          .object = table.name,
                          .key = table.key_of(line),
                          .reason = "UNIQUE constraint failed: index " + index.entry->name});
  });
}

}  // namespace agents::engines::sqlite
