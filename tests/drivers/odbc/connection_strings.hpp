#pragma once

#include <string>

#include "support/database.hpp"

namespace agents::test {

// How Debian's ODBC driver for "sqlite", "postgres" or "mysql" reaches the database.
[[nodiscard]] inline std::string odbc_string(const std::string& engine, const Database& database) {
  Settings fields = settings_of(database);
  if (engine == "sqlite") return "Driver=SQLite3;Database=" + fields["path"];
  return std::string(engine == "mysql" ? "Driver=MariaDB Unicode" : "Driver={PostgreSQL Unicode}") +
         ";Server=" + fields["host"] + ";Port=" + fields["port"] + ";Database=" + fields["dbname"] +
         ";Uid=" + fields["user"] + ";Pwd={" + fields["password"] + "}";
}

}  // namespace agents::test
