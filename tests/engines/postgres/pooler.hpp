#pragma once

#include <string>

#include "engines/postgres/database.hpp"

namespace agents::test {

// A PgBouncer in transaction mode before the server, for the database's owner. Its other settings
// are the defaults. It ends with the object.
class Pooler {
 public:
  Pooler(const World& world, const PostgresDatabase& database, int pool_size = 2);
  Pooler(const Pooler&) = delete;
  Pooler& operator=(const Pooler&) = delete;
  ~Pooler();

  // The database's, by way of the pooler.
  [[nodiscard]] FieldValues fields() const;
  [[nodiscard]] std::string location() const;
  // A shell command: psql, connected through the pooler.
  [[nodiscard]] std::string client() const;

  // What sessions have left on the pool's server connections: settings, prepared statements,
  // cursors, temporary tables, advisory locks. A line each; it takes every connection at once.
  [[nodiscard]] std::string leftovers() const;

 private:
  const World& world_;
  const PostgresDatabase& database_;
  int pool_size_;
  std::string folder_;
  std::string port_;
};

}  // namespace agents::test
