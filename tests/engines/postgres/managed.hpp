#pragma once

#include <optional>
#include <string>

#include "engines/postgres/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {

// A database that is laid out like Supabase's, with a checkpoint and a connected application. The
// platform's role owns `auth.users`, which the login may write, the schema `vault`, which it may
// not use, and the log of an event trigger.
class PostgresManaged : public PostgresShop {
 protected:
  void SetUp() override;
  void TearDown() override;

  // As the superuser, who acts as the platform's role.
  void as_platform(const std::string& script) const;
  // Without the rows and the counter of the log, to which any DDL adds.
  [[nodiscard]] static std::string without_log(std::string dump);
  [[nodiscard]] std::string dump_without_log() const { return without_log(database.dump()); }

  std::string platform = database.name() + "_platform";
  std::optional<OtherConnection> application;
};

}  // namespace agents::test
