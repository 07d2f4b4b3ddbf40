#include "engines/mysql/sandbox/repointing.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "engines/mysql/schema/table_text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using sql::Token;

constexpr unsigned kSaysReplica = 80200;

// The name, quoted as the token is.
std::string spelled_like(const Token& token, const std::string& name) {
  if (token.kind == Token::Kind::kQuotedName) {
    return sql::Dialect{.identifier_quote = token.text.front()}.quote(name);
  }
  const Tokens bare = sql::tokenize(name, kDialect);
  return bare.size() == 1 && bare[0].kind == Token::Kind::kWord && bare[0].text == name
             ? name
             : quote_name(name);
}

// `chosen` gets the place of each token that has the old name.
void rename(Definition& object, const Tokens& tokens, const std::string& from,
            const std::string& to, const std::function<bool(std::size_t)>& chosen) {
  std::string text;
  const char* copied = object.text.data();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is_name(tokens[at]) || name_in(tokens[at]) != from || !chosen(at)) continue;
    text.append(copied, tokens[at].text.begin()).append(spelled_like(tokens[at], to));
    copied = tokens[at].text.end();
  }
  object.text = text.append(copied, std::string_view(object.text).end());
}

// In `shop.x`, shop may also be a table or an alias. Then it also stands somewhere by itself.
void aim_at_clone(Definition& object, const Inventory& inventory, const Address& clone) {
  const Tokens tokens = tokens_of(object);
  const auto qualifies = [&](std::size_t at) {
    return at > 0 && at + 2 < tokens.size() && tokens[at + 1].is(".") && !tokens[at - 1].is(".");
  };
  bool ambiguous = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    ambiguous |= is_name(tokens[at]) && name_in(tokens[at]) == clone.clone_of && !qualifies(at);
  }
  rename(object, tokens, clone.clone_of, clone.database, [&](std::size_t at) {
    if (at > 0 && tokens[at - 1].is_one_of("DATABASE SCHEMA")) return true;
    if (!qualifies(at)) return false;
    return !ambiguous || tokens[at - 1].is_one_of("CALL EXISTS FROM INTO JOIN TABLE UPDATE") ||
           (at + 3 < tokens.size() && tokens[at + 3].is_one_of(". (")) ||
           std::ranges::count(inventory.objects, name_in(tokens[at + 2]), &Definition::name) > 0;
  });
}

}  // namespace

State as_in_clone(State state, const Address& address, const Product& product) {
  if (address.clone_of.empty()) return state;
  const bool says_replica = !product.mariadb && product.version >= kSaysReplica;
  for (Definition& object : state.inventory.objects) {
    if (object.type == ObjectType::kLibrary) continue;  // It holds no SQL.
    aim_at_clone(object, state.inventory, address);
    if (const std::string_view status = status_of(object); status == "ENABLE") {
      object.text = with_part_replaced(object.text, status,
                                       says_replica ? "DISABLE ON REPLICA" : "DISABLE ON SLAVE");
    }
  }
  return state;
}

State as_in_original(State state, const Address& address) {
  if (address.clone_of.empty()) return state;
  for (Definition& object : state.inventory.objects) {
    rename(object, tokens_of(object), address.database, address.clone_of,
           [](std::size_t /*at*/) { return true; });
    // The clone's name is random, so even in a string it can mean nothing else.
    object.text = replace_all(object.text, address.database, address.clone_of);
    if (is_replicated_event(object)) {
      object.text = with_part_replaced(object.text, status_of(object), "ENABLE");
    }
  }
  return state;
}

State as_moved(State state, const std::string& from, const std::string& to) {
  Address address;
  address.clone_of = from;
  address.database = to;
  for (Definition& object : state.inventory.objects) {
    if (object.type != ObjectType::kLibrary) aim_at_clone(object, state.inventory, address);
  }
  return state;
}

bool respells_name(const Definition& object, const Inventory& inventory,
                   const std::string& database) {
  const Tokens tokens = tokens_of(object);
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const std::string name = name_in(tokens[at]);
    if (name == database || !equals_ignoring_case(name, database) || !tokens[at + 1].is("."))
      continue;
    const auto is_named = [&](const Definition& other) {
      return equals_ignoring_case(other.name, name_in(tokens[at + 2]));
    };
    if (std::ranges::any_of(inventory.objects, is_named)) return true;
  }
  return false;
}

bool executes_name(const Definition& object, const std::string& database) {
  const Tokens tokens = tokens_of(object);
  const auto names_it = [&](const Token& token) {
    if (token.kind != Token::Kind::kString && !token.text.starts_with('"')) return false;
    const Tokens inner = sql::tokenize(token.unquoted(), kDialect);
    if (inner.size() == 1) return name_in(inner[0]) == database;
    return std::ranges::adjacent_find(inner, [&](const Token& a, const Token& b) {
             return name_in(a) == database && b.is(".");
           }) != inner.end();
  };
  return std::ranges::any_of(inner_statements(tokens), runs_dynamic_sql) &&
         std::ranges::any_of(tokens, names_it);
}

bool is_replicated_event(const Definition& object) {
  return status_of(object).starts_with("DISABLE ON");
}

}  // namespace agents::engines::mysql
