#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engines/mysql/client/link.hpp"

namespace agents::engines::mysql {

// What the login, with its active roles, may do. Grants on single tables do not count.
class Privileges {
 public:
  static Result<Privileges> load(Link& link, std::string_view database);

  // Both take a name in upper case, as GRANT spells it.
  [[nodiscard]] bool on_database(const std::string& privilege) const;
  [[nodiscard]] bool on_server(const std::string& privilege) const;

 private:
  std::set<std::string> database_;
  std::set<std::string> server_;
  std::set<std::string> revoked_;  // Granted on the server, but not for this database.
};

// The login as GRANT names it.
Result<std::string> account_of(Link& link);

}  // namespace agents::engines::mysql
