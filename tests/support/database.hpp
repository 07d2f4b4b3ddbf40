#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/world.hpp"

namespace agents::test {

// Something that can be registered as a resource, seen from outside the product.
class Subject {
 public:
  virtual ~Subject() = default;

  [[nodiscard]] virtual FieldValues fields() const = 0;
  // As a user gives it to `resource diff`.
  [[nodiscard]] virtual std::string location() const = 0;
  [[nodiscard]] virtual bool exists() const = 0;
  virtual void destroy() const = 0;
  // The judge of a rollback. For a database: the engine's own dump, with the rows sorted.
  [[nodiscard]] virtual std::string dump() const = 0;
};

// Where engines differ, as far as the shared suites go.
struct EngineTraits {
  // Two statements that create `tickets (id, note VARCHAR(20))`, whose id counts from 1, and that
  // empty it and start the count again.
  std::string create_tickets;
  std::string reset_tickets;
  // Queries that give rows for ever, and that work for ever.
  std::string endless_rows =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
  std::string endless_work =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
  std::string enforce_foreign_keys;  // What the engine's client must be told first.
  bool transactional_ddl = true;
  bool delete_returning = true;
  bool cascades = true;
  bool concurrent_writers = true;  // Another process may keep the database open for writing.
};

// A throwaway database, worked on with the engine's own client. It starts empty (a file may not
// exist until the first statement), and goes with the object. A failure throws.
class Database : public Subject {
 public:
  [[nodiscard]] virtual EngineTraits traits() const = 0;
  // Runs a script up to its first error. Returns the rows, a line each, with `|` between fields.
  virtual std::string sql(const std::string& script) const = 0;  // NOLINT(modernize-use-nodiscard)
  // A shell command that runs each statement on its input as it arrives, prints as sql() does, and
  // goes on after an error.
  [[nodiscard]] virtual std::string client() const = 0;
  // On a server, the login has its own database and no more. This lets it make clones.
  virtual void allow_clones() const {}
};

[[nodiscard]] std::vector<std::string> engine_names();

// `name` tells the databases of one test apart. The world must outlive it.
[[nodiscard]] std::unique_ptr<Database> make_database(const std::string& engine, const World& world,
                                                      std::string name);

// The fields as a handler gets them.
[[nodiscard]] Settings settings_of(const Subject& subject);

// One of the variables that scripts/with-servers sets. Throws if it is missing.
[[nodiscard]] std::string server_variable(const std::string& name);

}  // namespace agents::test
