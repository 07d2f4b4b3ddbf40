#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/direct.hpp"

// The driver for every database that has an ODBC driver. Here: what tells one from another.
namespace agents::drivers::odbc {

// All that a database needs to be served over standard ODBC metadata. The texts must stay.
struct Profile {
  std::string_view name;
  std::string_view driver;  // Its name in odbcinst.ini, or its library's path.
  std::string_view connection = "Server={host};Port={port};Database={database}";
  unsigned default_port = 0;
  char identifier_quote = '\0';    // If left out, the driver is asked.
  std::string_view switch_schema;  // Selects the schema `{}`. Empty means no switch.

  // The rest is for drivers that need it.

  std::string_view library;   // Part of its file's name, by which it is known behind a DSN.
  std::string_view defaults;  // Attributes that it gets unless the user gives them.
  std::string_view tls;       // Attributes that turn TLS on.
  std::string_view existing;  // Attributes that keep it from creating a missing database.
  std::string_view explain = "EXPLAIN";  // Stands before a statement to get its plan.
  // The engine has `pg_catalog`, which tells more than ODBC's functions.
  bool postgres_family = false;
  // A connection attribute that makes it stream rows, if that works for queries only.
  int streaming_attribute = 0;
  // It calls every expression text, so one that spells a number is taken for that.
  bool untyped_expressions = false;
  // It takes the quotes off a column's default.
  bool bare_defaults = false;
  // It wants a table's name escaped if that starts with %, even where ODBC knows no patterns.
  bool escapes_percent = false;
  // BEGIN, COMMIT and ROLLBACK are sent as SQL, and not turned into ODBC's calls.
  bool transactions_in_sql = false;
  // Cancelling any statement stops the connection's work, and cancelling a running one is unsafe.
  bool cancels_by_connection = false;
};

// PostgreSQL's and SQLite's.
[[nodiscard]] std::span<const Profile> built_in_profiles();

// The profile that a login asks for by its option `profile` or by its variant; else the only one.
// With a connection string, or the option `Driver` or `DSN`, it may be one without a name.
Result<Profile> choose_profile(std::span<const Profile> profiles, const sql::Login& login);

// The one whose driver has this name or file; null if there is none.
[[nodiscard]] const Profile* profile_of_driver(std::span<const Profile> profiles,
                                               std::string_view driver);

// A connection string without its login. Each driver has its own words for where the data is, so
// every other attribute counts.
[[nodiscard]] std::string place_in(std::string_view connection_string);

// It holds the password, so never print it.
Result<std::string> connection_string(const Profile& profile, const sql::Login& login,
                                      sql::Access access);

}  // namespace agents::drivers::odbc
