#include "sql/schema_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "agents/chunks.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"

namespace agents::sql {
namespace {

auto identity(const SchemaObject& object) {
  return std::tie(object.name, object.type);
}

std::string declaration(const ColumnInfo& column) {
  std::string text = column.type;
  if (!column.nullable) text += " NOT NULL";
  if (column.default_value) text += " DEFAULT " + *column.default_value;
  return text.empty() ? "untyped" : std::string(trim(text));
}

}  // namespace

std::string to_ddl(const std::vector<SchemaObject>& objects) {
  std::string ddl;
  for (const SchemaObject& object : objects) {
    // A comment on the last line would swallow the semicolon.
    const std::string_view last_line = split(object.definition, '\n').back();
    ddl += object.definition + (!contains(last_line, "--") ? ";\n" : "\n;\n");
  }
  return ddl;
}

std::string schema_hash(std::vector<SchemaObject> objects) {
  std::ranges::sort(objects, {}, identity);
  return Digest::of(to_ddl(objects)).hex();
}

std::vector<ObjectChange> diff_schemas(std::vector<SchemaObject> before,
                                       std::vector<SchemaObject> after) {
  std::ranges::sort(before, {}, identity);
  std::ranges::sort(after, {}, identity);
  std::vector<ObjectChange> changes;
  for (const auto& pair : pair_up(before, after, identity)) {
    ObjectChange change{
        .type = pair.either().type, .name = pair.either().name, .table = pair.either().table};
    if (pair.before != nullptr) change.before = pair.before->definition;
    if (pair.after != nullptr) change.after = pair.after->definition;
    if (pair.before == nullptr) change.kind = ChangeKind::kAdded;
    if (pair.after == nullptr) change.kind = ChangeKind::kRemoved;
    if (change.before != change.after) changes.push_back(std::move(change));
  }
  return changes;
}

std::vector<std::string> describe_column_changes(const std::vector<ColumnInfo>& before,
                                                 const std::vector<ColumnInfo>& after) {
  std::vector<std::string> details;
  for (const ColumnInfo& column : before) {
    if (std::ranges::find(after, column.name, &ColumnInfo::name) != after.end()) continue;
    details.push_back(fmt::format("column {} dropped", column.name));
  }
  for (const ColumnInfo& column : after) {
    const auto old = std::ranges::find(before, column.name, &ColumnInfo::name);
    if (old == before.end()) {
      details.push_back(fmt::format("column {} added: {}", column.name, declaration(column)));
    } else if (declaration(*old) != declaration(column)) {
      details.push_back(fmt::format("column {} changed from {} to {}", column.name,
                                    declaration(*old), declaration(column)));
    }
  }
  return details;
}

}  // namespace agents::sql
