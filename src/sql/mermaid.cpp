#include <fmt/core.h>

#include <algorithm>

#include "agents/schema.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents {
namespace {

bool is_among(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const auto& n) { return equals_ignoring_case(n, name); });
}

// Mermaid has no escapes in an attribute's name or type, and takes a few words as keywords.
std::string as_word(std::string_view text) {
  std::string word;
  for (const char c : text) word += is_alphanumeric(c) || c == '(' || c == ')' ? c : '_';
  const bool reserved = is_among({"PK", "FK", "UK"}, word);
  if (word.empty() || reserved || is_digit(word.front()) || word.front() == '(' ||
      word.front() == ')') {
    word.insert(0, "_");
  }
  return word;
}

std::string as_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : printable(text)) {
    const bool special = contains("\"#%\\<>&`", c);
    quoted += special ? fmt::format("#{};", int{c}) : std::string(1, c);
  }
  return quoted + "\"";
}

std::string attribute(const TableInfo& table, const ColumnInfo& column) {
  std::vector<std::string> keys;
  if (is_among(table.primary_key, column.name)) keys.emplace_back("PK");
  if (std::ranges::any_of(table.foreign_keys,
                          [&](const auto& key) { return is_among(key.columns, column.name); })) {
    keys.emplace_back("FK");
  }
  std::string line =
      as_word(column.type.empty() ? "ANY" : column.type) + " " + as_word(column.name);
  if (!keys.empty()) line += " " + join(keys, ", ");
  if (as_word(column.name) != column.name) line += " " + as_string(column.name);
  return line;
}

std::string relationship(const TableInfo& table, const ForeignKeyInfo& key) {
  const bool optional = std::ranges::any_of(table.columns, [&](const ColumnInfo& column) {
    return column.nullable && is_among(key.columns, column.name);
  });
  const bool unique = key.columns == table.primary_key ||
                      std::ranges::any_of(table.indexes, [&](const IndexInfo& index) {
                        return index.unique && index.filter.empty() && index.columns == key.columns;
                      });
  return fmt::format("{} {}--{} {} : {}", as_string(key.referenced_table), optional ? "|o" : "||",
                     unique ? "o|" : "o{", as_string(table.name),
                     as_string(join(key.columns, ", ")));
}

}  // namespace

std::string to_mermaid(const std::vector<TableInfo>& tables) {
  std::string diagram = "erDiagram\n";
  for (const TableInfo& table : tables) {
    diagram += "  " + as_string(table.name) + " {\n";
    for (const ColumnInfo& column : table.columns) {
      diagram += "    " + attribute(table, column) + "\n";
    }
    diagram += "  }\n";
  }
  for (const TableInfo& table : tables) {
    for (const auto& key : table.foreign_keys) diagram += "  " + relationship(table, key) + "\n";
  }
  return diagram;
}

}  // namespace agents
