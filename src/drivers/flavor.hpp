#pragma once

#include <string_view>

#include "sql/driver.hpp"

// What the drivers have in common that reach any database through somebody else's code: an ODBC
// driver, or a DBX agent. Here: what can be told of the database from its name.
namespace agents::drivers {

struct Flavor {
  sql::Dialect dialect;
  // Whether BEGIN, COMMIT and ROLLBACK are known to be its SQL.
  bool speaks_begin = false;
  // What is run before and after a query, so that the engine refuses to write. Empty if unknown.
  std::string_view begin_reading;
  std::string_view end_reading;
  sql::Placement (*placement_of)(std::string_view statement) = nullptr;
  std::string_view current_schema;  // A query that gives it. Empty if unknown.
  bool has_transactions = true;
};

// `product` is the name that the database gives itself. One that is not known is taken to speak
// standard SQL, in which a statement that changes more than rows may commit.
[[nodiscard]] Flavor flavor_of(std::string_view product);

// For an engine that says so itself.
[[nodiscard]] Flavor with_transactional_ddl(Flavor flavor);
[[nodiscard]] Flavor without_transactions(Flavor flavor);

// Refuses, with kReadOnly, a statement whose words show that it could write.
Result<void> check_is_query(std::string_view statement, const Flavor& flavor);

}  // namespace agents::drivers
