#include "engines/postgres/schema/table_parts.hpp"

#include <algorithm>

#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// Its first word outside parentheses from `at` on, of those given. A name would be in lower case.
std::size_t next_clause(ddl::Tokens tokens, std::size_t at,
                        std::initializer_list<std::string_view> words) {
  for (int depth = 0; at < tokens.size(); ++at) {
    if (tokens[at].is("(") || tokens[at].is("[")) ++depth;
    if (tokens[at].is(")") || tokens[at].is("]")) --depth;
    if (depth == 0 && std::ranges::count(words, tokens[at].text) > 0) break;
  }
  return at;
}

TableParts::Column parse_column(ddl::Tokens tokens) {
  const std::size_t value =
      next_clause(tokens, 1, {"DEFAULT", "GENERATED", "CONSTRAINT", "NOT", "COLLATE"});
  const std::size_t not_null = next_clause(tokens, value, {"CONSTRAINT", "NOT", "COLLATE"});
  const std::size_t collation = next_clause(tokens, not_null, {"COLLATE"});
  TableParts::Column column{.name = tokens[0].text,
                            .type = ddl::text_of(tokens, 1, value),
                            .value = ddl::text_of(tokens, value, not_null),
                            .not_null = ddl::text_of(tokens, not_null, collation),
                            .collation = ddl::text_of(tokens, collation, tokens.size())};
  if (column.value.starts_with("GENERATED")) std::swap(column.value, column.generation);
  return column;
}

}  // namespace

std::string TableParts::Column::spelled_name() const {
  return sql::tokenize(name, kDialect).front().spelled();
}

std::optional<TableParts> TableParts::of(const Entry& table) {
  const ddl::TableText text = ddl::parse_table(table.create);
  const std::vector<sql::Token> head = sql::tokenize(text.head, kDialect);
  if (head.empty() || next_clause(head, 0, {"OF"}) < head.size()) return std::nullopt;
  TableParts parts{.name = ddl::text_of(head, ddl::find(head, {"TABLE"}) + 1, head.size()),
                   .is_unlogged = head[1].is("UNLOGGED")};
  for (const std::string_view item : text.items) {
    const std::vector<sql::Token> tokens = sql::tokenize(item, kDialect);
    if (tokens[0].text == "CONSTRAINT") {
      parts.checks.push_back(item);
    } else {
      parts.columns.push_back(parse_column(tokens));
    }
  }

  const std::vector<sql::Token> tail = sql::tokenize(text.tail, kDialect);
  const std::size_t with = next_clause(tail, 0, {"WITH", ";"});
  std::size_t end = next_clause(tail, with, {";"});
  parts.lineage = ddl::text_of(tail, 0, with);
  if (with < end) parts.options = ddl::text_of(tail, with + 2, end - 1);
  while (end + 1 < tail.size()) {
    const std::size_t start = end + 1;
    end = next_clause(tail, start, {";"});
    parts.statements.push_back(ddl::text_of(tail, start, end));
  }
  return parts;
}

const TableParts::Column* TableParts::column(std::string_view sql_name) const {
  const auto found = std::ranges::find(columns, sql_name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

}  // namespace agents::engines::postgres
