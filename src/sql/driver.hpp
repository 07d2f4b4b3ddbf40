#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agents/context.hpp"
#include "agents/handler.hpp"
#include "agents/query.hpp"
#include "agents/schema.hpp"
#include "sql/statements.hpp"

// What an engine implements. Row caps, paging, timeouts, cancellation and the all-or-nothing
// running of scripts are not its business: executor.hpp and script.hpp do those for every engine.
namespace agents::sql {

// The result of one statement. It must not outlive its connection.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Empty if the engine says that the statement gives no rows.
  [[nodiscard]] virtual const ResultColumns& columns() const = 0;
  // Replaces `row` with the next one; false after the last.
  virtual Result<bool> next(Row& row) = 0;
  // Known once next() has returned false.
  [[nodiscard]] virtual std::uint64_t affected_rows() const = 0;
};

enum class Intent {
  kRead,  // The engine itself must refuse anything that writes, with kReadOnly.
  kWrite,
};

// Where a statement can run, relative to the transaction around its script.
enum class Placement {
  kInside,
  kBefore,   // A session setting that a transaction would ignore; it moves to the front.
  kAfter,    // Upkeep that changes no data; it waits for the commit.
  kOutside,  // It cannot move, so it must stand at the start or the end of the script.
  // With one of these two, no transaction can span the script, which then runs as it is written.
  kCommits,      // It commits what came before it, and itself.
  kUnprotected,  // A rollback may not take it back, and a failure may leave part of it.
};

// A named object and its DDL.
struct SchemaObject {
  std::string type;  // "table", "view", "index", "trigger", …
  std::string name;
  std::string definition;
  std::string table;  // As in ObjectChange, where the engine says.
};

// A session with the engine. Use from one thread at a time, except for interrupt().
class Connection {
 public:
  virtual ~Connection() = default;

  [[nodiscard]] virtual const Dialect& dialect() const = 0;
  // The product and its version.
  [[nodiscard]] virtual std::string product() const = 0;

  // For a server: what it is connected to, and as whom, without a credential.
  [[nodiscard]] virtual std::string summary() const { return {}; }
  // How long a user's statement may take unless the caller says otherwise; 0 means for ever.
  [[nodiscard]] virtual std::chrono::milliseconds statement_timeout() const { return {}; }

  // Starts exactly one statement.
  virtual Result<std::unique_ptr<Cursor>> execute(std::string_view statement, Intent intent) = 0;
  // Runs a statement that reads `input`, and says how many rows it stored. See
  // Dialect::inline_copy.
  virtual Result<std::uint64_t> load(std::string_view /*statement*/, std::string_view /*input*/) {
    return fail(ErrorCode::kUnsupported, "this engine takes no data from a script");
  }
  // While set, whatever runs or waits for a lock fails soon with kCancelled. Any thread may call.
  virtual void interrupt(bool interrupted) = 0;

  // Shows it a script before any of that runs. It says what each statement needs.
  virtual Result<void> prepare_script(std::vector<Statement>& /*statements*/) { return {}; }
  // What the statement that has just failed in the engine would have needed.
  [[nodiscard]] virtual Need need_shown_by_failure() const { return Need::kNothing; }
  [[nodiscard]] virtual Placement placement_of(std::string_view statement) const = 0;
  // Begins a transaction that is going to write.
  virtual Result<void> begin() = 0;
  [[nodiscard]] virtual bool in_transaction() const = 0;
  // A script's own BEGIN has become a savepoint, or its COMMIT or ROLLBACK has ended that. The
  // engine may make up for the difference.
  virtual Result<void> began_block(std::string_view /*statement*/) { return {}; }
  virtual Result<void> ended_block() { return {}; }
  // What the statements so far did beyond the database, which no checkpoint of it covers.
  [[nodiscard]] virtual std::vector<std::string> side_effects() const = 0;

  // Drops a table or view and nothing else. False if there was none.
  virtual Result<bool> drop(std::string_view table) = 0;

  // Users' objects, in an order in which they can be created.
  virtual Result<std::vector<SchemaObject>> schema() = 0;
  // What else tells two databases' definitions apart, such as comments and privileges.
  virtual Result<std::vector<SchemaObject>> properties() { return {}; }
  // Tables and views, sorted.
  virtual Result<std::vector<std::string>> table_names() = 0;
  // Fails with kNotFound if there is no such table or view.
  virtual Result<TableInfo> describe(std::string_view table) = 0;
};

// What Connection::describe() fails with.
[[nodiscard]] Failure no_such_table(std::string_view name, const std::vector<std::string>& tables);

enum class Access {
  kRead,     // Creates nothing; a missing database is kNotFound.
  kWrite,    // May create a missing database file.
  kSandbox,  // Confined, and whatever the SQL says, nothing is ever committed.
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Fails with kInvalidArgument if the settings name no database.
  virtual Result<Location> locate(const HandlerConfig& config) const = 0;
  // The same configuration, aimed at a location as a user types it.
  virtual Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const = 0;
  virtual Result<std::unique_ptr<Connection>> connect(const HandlerConfig& config, Access access,
                                                      const Context& context) const = 0;
};

}  // namespace agents::sql
