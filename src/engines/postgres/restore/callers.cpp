#include "engines/postgres/restore/callers.hpp"

#include <map>

#include "base/text.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

// The names that the body calls, and the last part of each string, which may name a text search
// configuration. All in lower case.
std::set<std::string> names_used_by(const Entry& function) {
  std::set<std::string> names;
  for (const Token& part : sql::tokenize(function.create, kDialect)) {
    if (!part.text.starts_with('$') || part.kind != Token::Kind::kString) continue;
    const std::size_t mark = part.text.find('$', 1) + 1;
    const std::vector<Token> body =
        sql::tokenize(part.text.substr(mark, part.text.size() - (2 * mark)), kDialect);
    for (std::size_t at = 0; at < body.size(); ++at) {
      if (body[at].kind == Token::Kind::kString) {
        names.insert(to_lower(split(body[at].unquoted(), '.').back()));
      } else if (at + 1 < body.size() && body[at + 1].is("(")) {
        names.insert(to_lower(body[at].unquoted()));
      }
    }
  }
  return names;
}

}  // namespace

std::set<const Entry*> callers_of(std::span<const Entry* const> changed, const Entries& entries) {
  std::vector<const Entry*> waiting;
  std::ranges::copy_if(changed, std::back_inserter(waiting), [](const Entry* entry) {
    return entry->type == "FUNCTION" || entry->type == "AGGREGATE" ||
           entry->type.starts_with("TEXT SEARCH");
  });
  if (waiting.empty()) return {};
  std::map<std::string, std::vector<const Entry*>> users;
  for (const Entry& entry : entries) {
    if (entry.type != "FUNCTION") continue;
    for (const std::string& name : names_used_by(entry)) users[name].push_back(&entry);
  }
  std::set<const Entry*> callers;
  while (!waiting.empty()) {
    const std::string name = to_lower(split(waiting.back()->tag, '(').front());
    waiting.pop_back();
    for (const Entry* user : users[name]) {
      if (callers.insert(user).second) waiting.push_back(user);
    }
  }
  return callers;
}

}  // namespace agents::engines::postgres
