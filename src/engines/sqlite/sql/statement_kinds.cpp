#include "engines/sqlite/sql/statement_kinds.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/statements.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::size_t kTokensNeeded = 6;  // PRAGMA schema . name = value

struct Pragma {
  std::string name;
  std::string value;  // Empty if it is only asked for.
};

std::optional<Pragma> parse_pragma(const std::vector<sql::Token>& head) {
  if (!head[0].is("PRAGMA")) return std::nullopt;
  const std::size_t name = head[2].is(".") ? 3 : 1;
  return Pragma{to_lower(head[name].unquoted()), std::string(head[name + 2].unquoted())};
}

}  // namespace

sql::Placement placement_of(std::string_view statement) {
  using enum sql::Placement;
  const std::vector<sql::Token> head = sql::first_tokens(statement, kTokensNeeded, kDialect);
  if (head[0].is("VACUUM")) return head[1].is("INTO") || head[2].is("INTO") ? kOutside : kAfter;
  if (head[0].is("DETACH")) return kAfter;
  const std::optional<Pragma> pragma = parse_pragma(head);
  if (!pragma) return kInside;
  if (pragma->name == "wal_checkpoint") return kAfter;
  if (pragma->value.empty()) return kInside;
  // Waiting also keeps `journal_mode = OFF` from taking away the rollback of a failed script.
  if (pragma->name == "journal_mode") return kAfter;
  constexpr std::array<std::string_view, 7> kSettings = {
      "auto_vacuum", "cache_spill", "encoding",  "locking_mode",
      "page_size",   "synchronous", "temp_store"};
  return std::ranges::find(kSettings, pragma->name) == kSettings.end() ? kInside : kBefore;
}

bool drops_a_table(std::string_view statement) {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 2, kDialect);
  return head[0].is("DROP") && head[1].is("TABLE");
}

bool sets_auto_vacuum(std::string_view statement) {
  const auto pragma = parse_pragma(sql::first_tokens(statement, kTokensNeeded, kDialect));
  return pragma && pragma->name == "auto_vacuum" && !pragma->value.empty();
}

std::optional<bool> foreign_keys_setting(std::string_view statement) {
  const auto pragma = parse_pragma(sql::first_tokens(statement, kTokensNeeded, kDialect));
  if (!pragma || pragma->name != "foreign_keys" || pragma->value.empty()) return std::nullopt;
  return parse_boolean(pragma->value).value_or(parse_integer(pragma->value).value_or(0) != 0);
}

}  // namespace agents::engines::sqlite
