#include "engines/mysql/restore/draft.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/schema/table_text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

void set_aside_foreign_key(Draft& draft, const TableText::Element& key) {
  draft.completion.push_back("ADD " + std::string(key.text));
  const std::size_t at = key.find("REFERENCES") + 1;
  const std::string_view parent = key.tokens.at(at).text;
  const bool is_ours = !key.tokens.at(at + 1).is(".");
  draft.foreign_keys.push_back({{key.tokens[2].text.begin(), parent.begin()},
                                is_ours ? name_in(key.tokens[at]) : "",
                                {is_ours ? parent.end() : parent.begin(), key.text.end()}});
}

// MySQL wants the name of a check unique in the database. It renames those with the table that it
// has named itself.
std::string with_free_name(Draft& draft, const std::string& table, const TableText::Element& check,
                           const std::set<std::string>& taken) {
  const std::string name = name_in(check.tokens[1]);
  std::string free = name;
  if (name.starts_with(table + "_chk_")) {
    free = draft.name + name.substr(table.size());
  } else if (taken.contains(to_lower(name))) {
    free = new_stand_in_name();
    draft.completion.push_back(fmt::format("DROP CHECK {}, ADD {}", free, check.text));
    draft.renames_checks = true;
  }
  return with_part_replaced(check.text, check.tokens[1].text, quote_name(free));
}

// Even an INSERT that gives the column a value locks the sequence of its default.
std::string without_sequence(Draft& draft, const TableText::Element& column) {
  const std::size_t at = column.find("DEFAULT");
  if (at + 2 >= column.tokens.size() ||
      !(column.tokens[at + 1].is("(") || column.tokens[at + 2].is("("))) {
    return std::string(column.text);
  }
  const std::span<const sql::Token> value = column.through_group(at + 1);
  if (!has_word(value, "nextval lastval setval")) return std::string(column.text);
  draft.uses_sequences = true;
  draft.completion.push_back(fmt::format("ALTER COLUMN {} SET DEFAULT ({})", column.tokens[0].text,
                                         sql::text_between(value.front(), value.back())));
  // As the server prints a column without a default.
  const bool is_nullable = column.find("NOT") == column.tokens.size();
  return with_part_replaced(column.text,
                            {column.tokens[at - 1].text.end(), value.back().text.end()},
                            is_nullable ? " DEFAULT NULL" : "");
}

}  // namespace

Draft Draft::of(const Definition& relation, const Product& product,
                const std::set<std::string>& taken) {
  Draft draft{.name = new_stand_in_name()};
  if (!relation.is_table()) {
    draft.options = {tokens_of(relation).at(2).text.end(), std::string_view(relation.text).end()};
    return draft;
  }
  const TableText text(relation.text);
  draft.options = text.options();
  for (const TableText::Element& element : text.elements()) {
    if (element.is_constraint("FOREIGN")) {
      set_aside_foreign_key(draft, element);
    } else if (element.is_constraint("CHECK") && !product.mariadb) {
      draft.elements.push_back(with_free_name(draft, relation.name, element, taken));
    } else {
      draft.elements.push_back(element.is_column() ? without_sequence(draft, element)
                                                   : std::string(element.text));
    }
  }
  return draft;
}

std::string Draft::create_statement() const {
  if (elements.empty()) return "CREATE SEQUENCE " + quote_name(name) + options;
  return fmt::format("CREATE TABLE {} (\n  {}\n){}", quote_name(name), join(elements, ",\n  "),
                     options);
}

std::string renewal_of_checks(const Definition& table) {
  std::vector<std::string> clauses;
  const TableText text(table.text);
  for (const TableText::Element& element : text.elements()) {
    if (!element.is_constraint("CHECK")) continue;
    clauses.push_back(fmt::format("DROP CHECK {}, ADD {}", element.tokens[1].text, element.text));
  }
  return fmt::format("ALTER {} {}", table.reference(), join(clauses, ", "));
}

std::set<std::string> names_of_checks(const Definition& table) {
  std::set<std::string> names;
  if (!table.is_table() || !contains(table.text, " CHECK (")) return names;
  const TableText text(table.text);
  for (const TableText::Element& element : text.elements()) {
    if (element.is_constraint("CHECK")) names.insert(to_lower(name_in(element.tokens[1])));
  }
  return names;
}

}  // namespace agents::engines::mysql
