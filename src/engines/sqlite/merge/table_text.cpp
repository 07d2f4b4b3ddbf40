#include "engines/sqlite/merge/table_text.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "rows/merge/definitions.hpp"
#include "sql/statements.hpp"

namespace agents::engines::sqlite {
namespace {

using Item = TableText::Item;

// The tokens are the item's, and the separator on either side.
void add_item(std::span<const sql::Token> tokens, TableText& table) {
  const sql::Token& first = tokens[1];
  const sql::Token& last = tokens[tokens.size() - 2];
  const bool is_constraint = first.is_one_of("CONSTRAINT PRIMARY UNIQUE CHECK FOREIGN");
  const std::string_view name = is_constraint ? first.text.substr(0, 0) : first.text;
  (is_constraint ? table.constraints : table.columns)
      .push_back({.lead = {tokens.front().text.end(), first.text.begin()},
                  .name = std::string(name),
                  .body = {name.end(), last.text.end()},
                  .trail = {last.text.end(), tokens.back().text.begin()}});
}

// Two versions of a constraint are matched by its name, or else by its words.
std::string identity_of(const Item& constraint) {
  const std::vector<sql::Token> tokens = sql::tokenize(constraint.body, kDialect);
  if (tokens.size() > 1 && tokens[0].is("CONSTRAINT")) return to_lower(tokens[1].spelled());
  std::string words;
  for (const sql::Token& token : tokens) {
    const bool is_string = token.kind == sql::Token::Kind::kString;
    words += ' ' + (is_string ? std::string(token.text) : to_lower(token.spelled()));
  }
  return words;
}

// Where only the spelling is at stake, theirs has its way if ours has left it alone.
std::string spelling_of(const Three<const Item*>& items, std::string Item::* part, Role otherwise) {
  const auto& [base, ours, theirs] = items;
  const bool takes_theirs =
      base != nullptr && ours != nullptr && theirs != nullptr && ours->*part == base->*part;
  return items[takes_theirs ? Role::kTheirs : otherwise]->*part;
}

Item merged_column(const rows::MergedColumn& column, const Three<TableText>& texts,
                   const rows::TableSource& shapes, bool keeps_spelling) {
  Three<const Item*> items;
  for (const Role role : kRoles) {
    if (column.in[role] == nullptr) continue;
    const auto at = static_cast<std::size_t>(column.in[role] - shapes.shape(role).columns.data());
    items[role] = &texts[role].columns.at(at);
  }
  if (keeps_spelling) return *items[column.defined_by];
  return {.lead = spelling_of(items, &Item::lead, column.defined_by),
          .name = spelling_of(items, &Item::name, column.named_by),
          .body = spelling_of(items, &Item::body, column.defined_by),
          .trail = spelling_of(items, &Item::trail, column.defined_by)};
}

std::vector<Item> merged_constraints(const std::string& table, const Three<TableText>& texts,
                                     Merge& merge) {
  std::map<std::string, rows::Texts> bodies;
  for (const Role role : kRoles) {
    for (const Item& item : texts[role].constraints) {
      std::optional<std::string>& body = bodies[identity_of(item)][role];
      body = body ? *body + ", " + item.body : item.body;
    }
  }
  std::map<std::string, Role> owners;
  for (const auto& [identity, versions] : bodies) {
    owners[identity] = rows::merge_definition("constraint", table, versions, merge);
  }
  std::vector<Item> merged;
  for (const Item& item : texts.ours.constraints) {
    if (owners[identity_of(item)] == Role::kOurs) merged.push_back(item);
  }
  auto place = merged.begin();
  for (const Item& item : texts.theirs.constraints) {
    const std::string identity = identity_of(item);
    const auto found = owners[identity] == Role::kTheirs
                           ? merged.insert(place, item)
                           : std::ranges::find(merged, identity, identity_of);
    if (found != merged.end()) place = found + 1;
  }
  return merged;
}

}  // namespace

TableText TableText::parse(std::string_view definition) {
  const std::vector<sql::Token> tokens = sql::tokenize(definition, kDialect);
  TableText table;
  auto separator = std::ranges::find_if(tokens, [](const auto& each) { return each.is("("); });
  if (separator == tokens.end()) return table;
  table.head.assign(definition.begin(), separator->text.end());
  int depth = 1;
  for (auto token = separator + 1; token != tokens.end() && depth > 0; ++token) {
    if (token->is("(")) ++depth;
    if (token->is(")")) --depth;
    if (depth > 1 || (depth == 1 && !token->is(","))) continue;
    if (token - separator > 1) add_item({separator, token + 1}, table);
    separator = token;
  }
  table.tail.assign(separator->text.begin(), definition.end());
  return table;
}

std::string TableText::text() const {
  std::vector<std::string> parts;
  for (const auto* items : {&columns, &constraints}) {
    for (const Item& item : *items) parts.push_back(item.lead + item.name + item.body + item.trail);
  }
  return head + join(parts, ",") + tail;
}

std::string constraints_in(const TableText::Item& column) {
  for (const sql::Token& token : sql::tokenize(column.body, kDialect)) {
    if (token.is_one_of("CONSTRAINT PRIMARY NOT NULL UNIQUE CHECK DEFAULT COLLATE REFERENCES "
                        "DEFERRABLE GENERATED AS")) {
      return {token.text.begin(), std::string_view(column.body).end()};
    }
  }
  return {};
}

std::string compose_definition(const std::string& table, const Three<TableText>& texts,
                               const rows::TableSource& shapes,
                               const std::vector<rows::MergedColumn>& columns, Merge& merge) {
  const bool keeps_the_rest = merge.selection.cuts_tables();
  TableText merged = texts.ours;
  merged.columns.clear();
  for (const rows::MergedColumn& column : columns) {
    if (column.kept) merged.columns.push_back(merged_column(column, texts, shapes, keeps_the_rest));
  }
  if (keeps_the_rest) return merged.text();
  if (texts.ours.head == texts.base.head) merged.head = texts.theirs.head;
  merged.constraints = merged_constraints(table, texts, merge);
  const rows::Texts tails{texts.base.tail, texts.ours.tail, texts.theirs.tail};
  merged.tail = texts[rows::merge_definition("table option", table, tails, merge)].tail;
  return merged.text();
}

}  // namespace agents::engines::sqlite
