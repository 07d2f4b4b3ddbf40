#include "engines/postgres/schema/ddl_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using ddl::Edits;
using ddl::find;
using ddl::reads;
using ddl::statements_in;
using ddl::text_of;
using ddl::Tokens;
using sql::Token;

constexpr std::array<std::string_view, 24> kOwnedTypes = {"AGGREGATE",
                                                          "COLLATION",
                                                          "CONVERSION",
                                                          "DATABASE",
                                                          "DOMAIN",
                                                          "EVENT TRIGGER",
                                                          "FOREIGN DATA WRAPPER",
                                                          "FOREIGN TABLE",
                                                          "FUNCTION",
                                                          "MATERIALIZED VIEW",
                                                          "OPERATOR",
                                                          "OPERATOR CLASS",
                                                          "OPERATOR FAMILY",
                                                          "PROCEDURE",
                                                          "PUBLICATION",
                                                          "SCHEMA",
                                                          "SEQUENCE",
                                                          "SERVER",
                                                          "STATISTICS",
                                                          "TABLE",
                                                          "TEXT SEARCH CONFIGURATION",
                                                          "TEXT SEARCH DICTIONARY",
                                                          "TYPE",
                                                          "VIEW"};

// The type that the last element, which ends before `closer`, gives its array. Empty if unknown.
std::string element_type(Tokens tokens, std::size_t closer) {
  std::size_t start = closer;
  while (tokens[start - 1].kind == Token::Kind::kWord) --start;
  if (start < closer && tokens[start - 1].is(":")) {
    return std::string(text_of(tokens, start, closer));
  }
  const bool alone =
      start + 1 == closer && (tokens[start - 1].is(",") || tokens[start - 1].is("["));
  return alone && parse_integer(tokens[start].text) ? "integer" : "";
}

// A cast to the type that an expression has leaves no trace, but keeps the parser from merging
// (a AND b) AND c into one list, and from pushing an array's cast down into its elements.
void keep_expression_shapes(Tokens tokens, Edits& edits) {
  struct Group {
    std::size_t opener = 0;
    std::string_view connective;
  };
  std::vector<Group> open;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.is("(") || token.is("[")) open.push_back({at});
    if (open.empty()) continue;
    if (token.is("AND") || token.is("OR")) open.back().connective = token.text;
    if (!token.is(")") && !token.is("]")) continue;
    const auto [opener, connective] = open.back();
    open.pop_back();
    if (opener < 2) continue;
    if (!connective.empty() && tokens[opener - 1].is("(") && reads(tokens, at, {")", connective})) {
      edits.append(token, "::boolean");
    }
    if (reads(tokens, opener - 2, {"(", "ARRAY", "["}) && reads(tokens, at, {"]", ")", ":", ":"})) {
      const std::string type = element_type(tokens, at);
      if (!type.empty()) edits.append(token, "::" + type + "[]");
    }
  }
}

// A grant that another role passed on goes by CASCADE with the grant to that role.
std::string undo_grants(std::string_view text) {
  std::vector<std::string> undone;
  bool passed_on = false;
  for (const std::vector<Token>& tokens : statements_in(text)) {
    if (reads(tokens, 1, {"SESSION"})) passed_on = tokens[0].is("SET");
    const std::size_t grantee = std::min(find(tokens, {"TO"}), find(tokens, {"FROM"}));
    if (passed_on || grantee == tokens.size()) continue;
    const bool grants = tokens[grantee].is("TO");
    const std::size_t verb = find(tokens, {grants ? "GRANT" : "REVOKE"});
    undone.push_back(fmt::format("{} {} {} {} {}{};", text_of(tokens, 0, verb),
                                 grants ? "REVOKE" : "GRANT", text_of(tokens, verb + 1, grantee),
                                 grants ? "FROM" : "TO", text_of(tokens, grantee + 1, grantee + 2),
                                 grants ? " CASCADE" : ""));
  }
  std::ranges::reverse(undone);
  return join(undone, "\n");
}

std::string undo_properties(std::string_view text) {
  std::string undone;
  for (const std::vector<Token>& tokens : statements_in(text)) {
    const std::size_t after_name = std::min(find(tokens, {"DATABASE"}) + 2, tokens.size());
    undone += text_of(tokens, 0, after_name);
    if (reads(tokens, after_name, {"SET"})) {
      undone += fmt::format(" RESET {};", text_of(tokens, after_name + 1, find(tokens, {"TO"})));
    } else {
      undone += " CONNECTION LIMIT -1 IS_TEMPLATE false;";
    }
  }
  return undone;
}

}  // namespace

bool concerns_database(const Entry& entry) {
  const bool is_remark =
      entry.type == "ACL" || entry.type == "COMMENT" || entry.type == "SECURITY LABEL";
  return entry.type.starts_with("DATABASE") || (is_remark && entry.tag.starts_with("DATABASE"));
}

std::string with_database(std::string_view statements, std::string_view name) {
  Edits edits(statements);
  for (const std::vector<Token>& tokens : statements_in(statements)) {
    const std::size_t at = find(tokens, {"DATABASE"}) + 1;
    if (at < tokens.size()) edits.replace(tokens[at].text, name);
  }
  return edits.apply();
}

std::string for_replay(std::string_view statements) {
  Edits edits(statements);
  for (const std::vector<Token>& tokens : statements_in(statements)) {
    // Only a superuser may change the session's user, but any member may take a role.
    if (reads(tokens, 1, {"SESSION", "AUTHORIZATION"}))
      edits.replace(text_of(tokens, 1, 3), "ROLE");
    keep_expression_shapes(tokens, edits);
  }
  return edits.apply();
}

std::optional<std::string> undo_of(const Entry& entry) {
  if (entry.type == "ACL" || entry.type == "DEFAULT ACL") return undo_grants(entry.create);
  if (entry.type == "DATABASE PROPERTIES") return undo_properties(entry.create);
  if (!entry.drop.empty()) return entry.drop;
  const std::vector<Token> tokens = sql::tokenize(entry.create, kDialect);
  const auto up_to = [&](std::initializer_list<std::string_view> words, std::string_view ending) {
    return fmt::format("{} {}", text_of(tokens, 0, find(tokens, words)), ending);
  };
  if (entry.type == "COMMENT" && entry.tag == "SCHEMA public") {
    return up_to({"IS"}, "IS 'standard public schema'");
  }
  if (entry.type == "COMMENT" || entry.type == "SECURITY LABEL") return up_to({"IS"}, "IS NULL");
  if (entry.type == "SEQUENCE") return up_to({"ADD", "GENERATED"}, "DROP IDENTITY");
  if (entry.type == "SEQUENCE OWNED BY") return up_to({"OWNED", "BY"}, "OWNED BY NONE");
  if (entry.type == "ROW SECURITY") return up_to({"ENABLE", "ROW"}, "DISABLE ROW LEVEL SECURITY");
  return std::nullopt;
}

std::string set_owner(const Entry& entry) {
  const std::vector<Token> tokens = sql::tokenize(entry.drop, kDialect);
  if (entry.owner.empty() || tokens.empty() || std::ranges::count(kOwnedTypes, entry.type) == 0) {
    return {};
  }
  std::size_t name_end = find(tokens, {";"});
  if (tokens[name_end - 1].text == "CASCADE") --name_end;  // A name would be in lower case.
  return fmt::format("ALTER {} OWNER TO {};", text_of(tokens, 1, name_end),
                     kDialect.quote(entry.owner));
}

bool relies_on_search_path(std::string_view statements) {
  const std::vector<Token> tokens = sql::tokenize(statements, kDialect);
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return find(tokens, words) < tokens.size();
  };
  return has({"DISTINCT", "FROM"}) || has({"NULLIF"}) || has({"CASE"}) || has({"JOIN"}) ||
         has({"IN", "("});
}

}  // namespace agents::engines::postgres
