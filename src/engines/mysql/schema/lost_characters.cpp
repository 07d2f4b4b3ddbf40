#include "engines/mysql/schema/lost_characters.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

// A string in the definition that holds a '?'.
struct Suspect {
  std::string_view literal;
  std::string_view column;  // Quoted.
  std::string value;        // What to insert into the column to get it.
};

std::vector<Suspect> suspects_in(std::string_view create_table) {
  const Tokens tokens = sql::tokenize(create_table, kDialect);
  std::vector<Suspect> suspects;
  std::size_t column = 0;  // Where the present column or key starts.
  int depth = 0;
  bool in_labels = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const sql::Token& token = tokens[i];
    if (token.is("(")) ++depth;
    if (token.is(")") && --depth == 0) break;
    if (depth == 1 && token.is_one_of("( ,")) column = i + 1;
    if (token.is_one_of("( )")) in_labels = i == column + 2 && tokens[i - 1].is_one_of("ENUM SET");
    if (token.kind != sql::Token::Kind::kString || !contains(token.text, '?')) continue;
    if (in_labels) {
      const std::size_t place = (i - column - 3) / 2;
      suspects.push_back({token.text, tokens[column].text,
                          tokens[column + 1].is("SET") ? fmt::format("1 << {}", place)
                                                       : std::to_string(place + 1)});
    } else if (depth == 1 && tokens[i - 1].is("DEFAULT")) {
      suspects.push_back({token.text, tokens[column].text, "DEFAULT"});
    }
  }
  return suspects;
}

Result<std::string> true_literal(Link& link, const std::string& table, const Suspect& suspect) {
  const std::string probe = "probe_" + random_hex(16);
  TRY(link.run(fmt::format("CREATE TEMPORARY TABLE {} SELECT {} AS v FROM {} LIMIT 0", probe,
                           suspect.column, quote_name(table))));
  TRY(link.run(fmt::format("INSERT INTO {} (v) VALUES ({})", probe, suspect.value)));
  std::string literal =
      TRY(link.value("SELECT IF(CHARSET(v) = 'binary', CONCAT('0x', HEX(v)), QUOTE(CONVERT(v "
                     "USING utf8mb4))) FROM " +
                     probe));
  TRY(link.run("DROP TEMPORARY TABLE " + probe));
  return literal;
}

}  // namespace

Result<bool> recover_lost_characters(Link& link, Definition& table) {
  std::string text;
  std::string_view rest = table.text;
  for (const Suspect& suspect : suspects_in(table.text)) {
    auto literal = true_literal(link, table.name, suspect);
    if (!literal && literal.error().code == ErrorCode::kPermissionDenied) return false;
    const auto before = static_cast<std::size_t>(suspect.literal.data() - rest.data());
    text.append(rest.substr(0, before)).append(TRY(std::move(literal)));
    rest.remove_prefix(before + suspect.literal.size());
  }
  table.text = text.append(rest);
  return true;
}

}  // namespace agents::engines::mysql
