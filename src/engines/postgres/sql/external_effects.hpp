#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/sql/dialect.hpp"

// How a statement can act beyond its database. All of this goes by the words, which stops mistakes
// and not intent.
namespace agents::engines::postgres {

// Refuses what a read-only transaction would let through.
Result<void> check_is_query(std::string_view statement, const sql::Dialect& dialect = kDialect);

// What it changes that no checkpoint of `database` covers, such as "roles"; empty if nothing.
[[nodiscard]] std::string external_effect_of(std::string_view statement, std::string_view database,
                                             const sql::Dialect& dialect);

// Keeps statements to one database. Beyond what external_effect_of() finds, it refuses to read the
// server's files, to write to a foreign table, and to create a routine or server that leads
// outside.
class Confinement {
 public:
  static Result<Confinement> to_database_of(Link& link);

  Result<void> check(std::string_view statement, const sql::Dialect& dialect) const;

 private:
  std::string database_;
  std::set<std::string> foreign_tables_;
};

}  // namespace agents::engines::postgres
