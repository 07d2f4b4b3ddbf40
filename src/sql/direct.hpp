#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/driver.hpp"
#include "sql/metadata.hpp"

// What an engine implements to serve a database client, such as DBX.
namespace agents::sql {

// What a user typed into a client's connection form. It holds secrets, so never print it.
struct Login {
  std::string host;
  unsigned port = 0;     // 0 means the engine's default.
  std::string database;  // A name, or a file's path.
  std::string user;
  std::string password;
  std::string options;            // "a=1&b=2"
  std::string connection_string;  // Takes precedence. Never a JDBC URL.
  std::string profile;            // Which variant of the driver is wanted.
  bool tls = false;
  std::string tls_ca;
  std::string tls_certificate;
  std::string tls_key;
  std::chrono::seconds connect_timeout{10};

  // For an engine whose databases are files. Some forms keep the path in the host.
  [[nodiscard]] const std::string& file() const {
    if (!connection_string.empty()) return connection_string;
    const bool in_host = database.empty() || (database == "main" && !host.empty());
    return in_host ? host : database;
  }
};

// How the engine identified its last error.
struct Diagnostics {
  std::string sql_state;
  std::optional<std::int32_t> vendor_code;
};

// How to ask an engine for a statement's plan.
struct Explainer {
  std::string plan = "EXPLAIN";
  std::string measured_plan;  // Also runs the statement. Empty if the engine cannot.
  std::string column;         // The one that holds the plan; if empty, all do.
};

// Turns a cell that is not NULL into the value that users get.
using ValueReader = std::function<Value(Value)>;

// A connection that hands each statement to the engine as it is, starting in auto-commit. A driver
// writes dialect(), product(), execute(), interrupt(), in_transaction() and metadata(); the rest
// has defaults. product() ends in the version, if it has one: "PostgreSQL 15.4".
//
// A sql::ClientSession uses one cursor at a time, and destroys it before its end only if is_query()
// holds for its statement, or after a failure. That must be quick, and leave a transaction as it
// is.
class DirectConnection : public Connection {
 public:
  [[nodiscard]] virtual Metadata& metadata() = 0;

  // Fails if the link is dead. It must work in a transaction that has failed.
  virtual Result<void> ping();
  // Whether the server has ended the connection, or the link has broken; a sql::ClientSession then
  // opens another. It is asked before each request, never while a cursor is open, and must be
  // cheap.
  [[nodiscard]] virtual bool was_ended() { return false; }
  [[nodiscard]] virtual Diagnostics diagnostics() const { return {}; }

  Result<void> begin() override;
  // Fails if the engine rolls back instead.
  virtual Result<void> commit();
  virtual Result<void> roll_back();

  // The statement that makes `scope` the current one; empty for no switch. By default it is the
  // dialect's `switch_schema`.
  virtual Result<std::string> switch_to(const Scope& scope);
  // The statement that will later bring back the scope that is current now.
  virtual Result<std::string> switch_back();

  // How many rows the next cursors should ask of the engine at a time. It is a hint, and no cap.
  virtual void set_fetch_size(std::uint64_t /*rows*/) {}
  // Whether queries and metadata calls may run while the cursors of other queries are open.
  [[nodiscard]] virtual bool interleaves_queries() const { return false; }
  // For the cells of a column of this type. Null leaves them as the cursor gives them.
  [[nodiscard]] virtual ValueReader reader_for(std::string_view /*type*/) const { return {}; }
  [[nodiscard]] virtual Explainer explainer() const { return {}; }

  Placement placement_of(std::string_view /*statement*/) const override {
    return Placement::kInside;
  }
  std::vector<std::string> side_effects() const override { return {}; }

  // These answer from metadata(), for the current schema.
  Result<bool> drop(std::string_view table) override;
  Result<std::vector<SchemaObject>> schema() override;
  Result<std::vector<std::string>> table_names() override;
  Result<TableInfo> describe(std::string_view table) override;
};

// Opens a connection. Several threads may call it at once.
using Connector =
    std::function<Result<std::unique_ptr<DirectConnection>>(const Login&, const Context&)>;

// Whether the statement does nothing but give rows, so that it may be stopped half way. In doubt it
// is false. It never decides whether there are rows: the engine says that.
[[nodiscard]] bool is_query(std::string_view statement, const Dialect& dialect);

}  // namespace agents::sql
