#include "engines/postgres/schema/canonical_ddl.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

constexpr int kFirstWithMaintain = 17;
constexpr std::string_view kAllButMaintain =
    "SELECT,INSERT,REFERENCES,DELETE,TRIGGER,TRUNCATE,UPDATE";

// A pg_dump that knows more privileges than the server never says ALL.
std::string respell_grants(std::string_view text, int server_version) {
  ddl::Edits edits(text);
  for (const std::vector<Token>& tokens : ddl::statements_in(text)) {
    const std::size_t on = ddl::find(tokens, {"ON"});
    const std::string_view privileges = ddl::text_of(tokens, ddl::find(tokens, {"SELECT"}), on);
    if (server_version < kFirstWithMaintain && privileges == kAllButMaintain) {
      edits.replace(privileges, "ALL");
    }
    if (tokens[0].is("ALTER") && on + 2 < tokens.size()) {
      edits.replace({tokens[on + 1].text.end(), tokens[on + 2].text.begin()}, " ");
    }
  }
  return edits.apply();
}

// From version 18, an inherited column's own NOT NULL is an item of the table, which older servers
// cannot read. It becomes a statement, and all such statements go to the end, sorted.
std::string respell_not_null(const Entry& entry) {
  std::vector<std::string> moved;
  ddl::Edits edits(entry.create);
  const ddl::TableText table = ddl::parse_table(entry.create);
  const std::vector<Token> drop = sql::tokenize(entry.drop, kDialect);
  const std::string_view name =
      ddl::text_of(drop, ddl::find(drop, {"TABLE"}) + 1, ddl::find(drop, {";"}));
  std::vector<std::string> kept;
  for (const std::string_view item : table.items) {
    const std::vector<Token> words = sql::tokenize(item, kDialect);
    if (words.size() == 3 && ddl::reads(words, 0, {"NOT", "NULL"})) {
      moved.push_back(
          fmt::format("ALTER TABLE ONLY {} ALTER COLUMN {} SET NOT NULL;\n", name, words[2].text));
    } else {
      kept.push_back(fmt::format("\n    {}", item));
    }
  }
  if (!moved.empty()) {
    edits.replace({table.head.end(), table.tail.begin()}, "(" + join(kept, ",") + "\n)");
  }
  for (const std::vector<Token>& tokens : ddl::statements_in(entry.create)) {
    if (ddl::reads(tokens, 0, {"ALTER", "FOREIGN", "TABLE", "ONLY"})) {
      edits.replace({tokens[2].text.end(), tokens[3].text.end()}, "");
    }
    if (!ddl::reads(tokens, 0, {"ALTER", "TABLE"}) ||
        !ddl::reads(tokens, tokens.size() - 3, {"SET", "NOT", "NULL"})) {
      continue;
    }
    const std::string_view statement = ddl::text_of(tokens, 0, tokens.size());
    const auto start = static_cast<std::size_t>(statement.data() - entry.create.data());
    const std::string_view line =
        std::string_view(entry.create).substr(start, statement.size() + 2);
    moved.emplace_back(line);
    edits.replace(line, "");
  }
  std::ranges::sort(moved);
  return edits.apply() + join(moved, "");
}

bool is_plain_string(const Token& token) {
  return token.kind == Token::Kind::kString && token.text.starts_with('\'');
}

}  // namespace

void respell(Entries& entries, int server_version) {
  for (Entry& entry : entries) {
    if (entry.type.ends_with("ACL")) entry.create = respell_grants(entry.create, server_version);
    const bool inherits = contains(entry.create, "\nINHERITS (");
    if (entry.type == "FOREIGN TABLE" || (entry.type == "TABLE" && inherits)) {
      entry.create = respell_not_null(entry);
    }
  }
}

void undouble_backslashes(Entries& entries) {
  Entries plain = entries;
  for (Entry& entry : plain) {
    ddl::Edits edits(entry.create);
    for (const Token& token : sql::tokenize(entry.create, kDialect)) {
      if (!is_plain_string(token)) continue;
      if (contains(replace_all(token.text, R"(\\)", ""), '\\')) return;
      edits.replace(token.text, replace_all(token.text, R"(\\)", R"(\)"));
    }
    entry.create = edits.apply();
  }
  entries = std::move(plain);
}

}  // namespace agents::engines::postgres
