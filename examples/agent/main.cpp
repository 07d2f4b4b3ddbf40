// A whole DBX agent: MariaDB, through a profile for its ODBC driver. See
// docs/guide/writing-an-agent.md.

#include <array>

#include "dbx/agent.hpp"
#include "drivers/odbc/connection.hpp"

constexpr std::array kProfiles = {agents::drivers::odbc::Profile{
    .name = "mariadb",
    .driver = "MariaDB Unicode",
    .connection = "Server={host};Port={port};Database={database};Charset=utf8mb4",
    .default_port = 3306,
    .identifier_quote = '`',
    .switch_schema = "USE {}",
}};

int main(int argc, char** argv) {
  return agents::dbx::run(
      {.name = "example", .connect = agents::drivers::odbc::connector(kProfiles)}, argc, argv);
}
