#include "engines/mysql/schema/privileges.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

constexpr const char* kAll = "ALL PRIVILEGES";

// A line of SHOW GRANTS: GRANT or REVOKE, privileges ON database.*
struct Grant {
  bool revokes = false;
  std::string database;  // A LIKE pattern; empty for the whole server.
  std::vector<std::string> privileges;
};

std::optional<Grant> parse_grant(std::string_view line) {
  const Tokens tokens = sql::tokenize(line, kDialect);
  const auto on =
      std::ranges::find_if(tokens, [](const sql::Token& token) { return token.is("ON"); });
  if (tokens.end() - on < 4 || !on[2].is(".") || !on[3].is("*")) return std::nullopt;
  Grant grant{tokens[0].is("REVOKE"), on[1].is("*") ? "" : name_in(on[1])};
  for (const std::string_view privilege : split(sql::text_between(tokens[1], on[-1]), ',')) {
    grant.privileges.push_back(to_upper(trim(privilege)));
  }
  return grant;
}

Result<bool> covers(Link& link, std::string_view pattern, std::string_view database) {
  return TRY(link.value(fmt::format("SELECT {} LIKE {} COLLATE utf8mb4_bin", text_literal(database),
                                    text_literal(pattern)))) == "1";
}

}  // namespace

Result<Privileges> Privileges::load(Link& link, std::string_view database) {
  Privileges found;
  auto lines = link.records("SHOW GRANTS");
  if (!lines && link.error_number() == ER_OPTION_PREVENTS_STATEMENT) {
    found.server_ = {kAll};  // The server runs with --skip-grant-tables.
    return found;
  }
  for (const Record& line : TRY(std::move(lines))) {
    const std::optional<Grant> grant = parse_grant(line[0]);
    if (!grant) continue;
    std::set<std::string>* set = &found.server_;
    if (!grant->database.empty()) {
      if (!TRY(covers(link, grant->database, database))) continue;
      set = grant->revokes ? &found.revoked_ : &found.database_;
    }
    set->insert(grant->privileges.begin(), grant->privileges.end());
  }
  return found;
}

bool Privileges::on_database(const std::string& privilege) const {
  return database_.contains(privilege) || database_.contains(kAll) ||
         (on_server(privilege) && !revoked_.contains(privilege) && !revoked_.contains(kAll));
}

bool Privileges::on_server(const std::string& privilege) const {
  return server_.contains(privilege) || server_.contains(kAll);
}

Result<std::string> account_of(Link& link) {
  const std::string login = TRY(link.value("SELECT CURRENT_USER()"));
  const std::size_t at = login.rfind('@');
  return quote_name(login.substr(0, at)) + "@" + quote_name(login.substr(at + 1));
}

}  // namespace agents::engines::mysql
