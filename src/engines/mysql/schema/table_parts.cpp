#include "engines/mysql/schema/table_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

using TablePart = TableText::Element;
using Stretch = std::span<const sql::Token>;

std::string text_of(Stretch tokens) {
  return std::string(sql::text_between(tokens.front(), tokens.back()));
}

bool says(const TablePart& element, std::string_view word) {
  return element.find(word) < element.tokens.size();
}

std::vector<std::string> quoted_names_in(Stretch tokens) {
  std::vector<std::string> names;
  for (const sql::Token& token : tokens) {
    if (token.kind == sql::Token::Kind::kQuotedName) names.push_back(name_in(token));
  }
  return names;
}

// The token that comes `distance` after the word; empty if there is none.
std::string word_after(const TablePart& element, std::string_view word, std::size_t distance) {
  const std::size_t at = element.find(word) + distance;
  return at < element.tokens.size() ? std::string(element.tokens[at].text) : "";
}

TableParts::Column::Default default_kind_of(const TablePart& column) {
  using enum TableParts::Column::Default;
  const std::size_t at = column.find("DEFAULT") + 1;
  if (at >= column.tokens.size()) return kNone;
  if (column.tokens[at].is("NULL")) return kNull;
  if (column.tokens[at].is("CURRENT_TIMESTAMP")) return kConstant;
  return is_at(column.tokens, at, "(") || is_at(column.tokens, at + 1, "(") ? kExpression
                                                                            : kConstant;
}

TableParts::Column column_in(const TablePart& element, const TablePart& options) {
  const Stretch tokens = element.tokens;
  std::size_t end = is_at(tokens, 2, "(") ? 1 + element.through_group(1).size() : 2;
  while (is_at(tokens, end, "unsigned zerofill")) ++end;
  const char* const unchecked_end =
      says(element, "CHECK") ? tokens[element.find("CHECK")].text.begin() : element.text.end();
  TableParts::Column column{.name = name_in(tokens[0]),
                            .type = text_of(tokens.subspan(1, end - 1)),
                            .rest = {tokens[end - 1].text.end(), element.text.end()},
                            .unchecked = {element.text.begin(), unchecked_end},
                            .default_kind = default_kind_of(element),
                            .nullable = !is_at(tokens, element.find("NOT") + 1, "NULL"),
                            .counts = says(element, "AUTO_INCREMENT"),
                            .stamped = is_at(tokens, element.find("ON") + 1, "UPDATE")};
  column.holding = column.type;
  if (tokens[1].is_one_of("char varchar tinytext text mediumtext longtext enum set")) {
    const bool inherits = !says(element, "CHARACTER");
    column.character_set =
        inherits ? word_after(options, "CHARSET", 2) : word_after(element, "CHARACTER", 2);
    std::string collation = word_after(element, "COLLATE", 1);
    if (collation.empty() && inherits) collation = word_after(options, "COLLATE", 2);
    column.holding += " CHARACTER SET " + column.character_set;
    if (!collation.empty()) column.holding += " COLLATE " + collation;
  }
  if (const std::size_t at = element.find("GENERATED"); is_at(tokens, at + 3, "(")) {
    const Stretch generation = tokens.subspan(at, element.through_group(at).size() + 1);
    column.generation = text_of(generation);
    column.inputs = quoted_names_in(generation);
  }
  return column;
}

TableParts::Rule rule_in(const TablePart& element) {
  return {name_of(element), std::string(element.text), quoted_names_in(columns_used_by(element))};
}

TableParts::Key key_in(const TablePart& element) {
  const std::size_t first = element.find("(");
  const Stretch parts = element.through_group(first);
  TableParts::Key key{rule_in(element), {}, text_of(parts), !element.tokens[0].is("KEY")};
  for (std::size_t at = first + 1; at + 1 < first + parts.size(); ++at) {
    if (!element.tokens[at - 1].is_one_of("( ,")) continue;
    const bool is_computed = element.tokens[at].is("(");
    if (!is_computed && !element.tokens[at + 1].is("(")) {
      key.values.emplace_back(element.tokens[at].text);
      continue;
    }
    const Stretch part = element.through_group(at);
    key.values.push_back(is_computed ? text_of(part)
                                     : fmt::format("LEFT({}, {})", part[0].text, part[2].text));
    key.plain = false;
    at += part.size() - 1;
  }
  return key;
}

TableParts::ForeignKey foreign_key_in(const TablePart& element) {
  TableParts::ForeignKey key{rule_in(element)};
  std::size_t at = element.find("REFERENCES") + 1;
  if (is_at(element.tokens, at + 1, ".")) {
    key.database = name_in(element.tokens[at]);
    at += 2;
  }
  key.parent = name_in(element.tokens.at(at));
  key.parent_columns = quoted_names_in(element.through_group(at + 1));
  return key;
}

TableParts::Check check_in(const TablePart& element) {
  const Stretch condition = element.through_group(element.find("CHECK") + 1);
  return {{name_of(element), std::string(element.text), quoted_names_in(condition)},
          text_of(condition)};
}

}  // namespace

TableParts TableParts::of(std::string_view create_table) {
  const TableText text(create_table);
  const TablePart options{text.options(), sql::tokenize(text.options(), kDialect)};
  TableParts parts;
  for (const char* option : {"CHARSET", "COLLATE"}) {
    if (says(options, option))
      parts.defaults += fmt::format(" {}={}", option, word_after(options, option, 2));
  }
  for (const TablePart& element : text.elements()) {
    if (element.is_column()) parts.columns.push_back(column_in(element, options));
    if (element.tokens[0].is_one_of("PRIMARY UNIQUE KEY")) parts.keys.push_back(key_in(element));
    if (element.is_constraint("FOREIGN")) parts.foreign_keys.push_back(foreign_key_in(element));
    if (says(element, "CHECK") && !says(element, "ENFORCED"))
      parts.checks.push_back(check_in(element));
  }
  return parts;
}

const TableParts::Column* TableParts::column(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& each) { return equals_ignoring_case(each.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

// InnoDB continues each key with the primary key's columns.
bool TableParts::has_index_on(const std::vector<std::string>& names) const {
  return std::ranges::any_of(keys, [&](const Key& key) {
    std::vector<std::string> indexed = key.columns;
    indexed.insert(indexed.end(), keys[0].columns.begin(), keys[0].columns.end());
    indexed.resize(names.size());
    return std::ranges::equal(indexed, names, equals_ignoring_case);
  });
}

bool has_opaque_key(std::string_view text) {
  return contains(text, " array)") || contains(text, " WITHOUT OVERLAPS");
}

std::vector<sql::Token> columns_used_by(const TableText::Element& element) {
  const Stretch tokens = element.tokens;
  const Stretch used =
      element.is_column() ? tokens.subspan(1) : element.through_group(element.find("("));
  std::vector<sql::Token> names;
  for (std::size_t at = 0; at < used.size(); ++at) {
    const bool is_sequence = at > 1 && used[at - 2].is_one_of("nextval lastval setval");
    const bool is_other = is_at(used, at - 1, ".") || is_at(used, at + 1, ". WITHOUT");
    if (used[at].kind == sql::Token::Kind::kQuotedName && !is_sequence && !is_other)
      names.push_back(used[at]);
  }
  return names;
}

std::string name_of(const TableText::Element& element) {
  const Stretch head = Stretch(element.tokens).first(std::max<std::size_t>(element.find("("), 1));
  const std::vector<std::string> names = quoted_names_in(head);
  return names.empty() ? text_of(head) : names.front();
}

}  // namespace agents::engines::mysql
