#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "agents/cloneable.hpp"
#include "agents/diagnosis.hpp"
#include "agents/handler.hpp"
#include "agents/types.hpp"
#include "sql/driver.hpp"

namespace agents::engines {

// How an engine's databases look to a walk through a file tree. The walk must not open these
// files itself: closing a descriptor drops every POSIX lock that the process has on the file.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  // Calls `look`, which may open the file, at a time when that costs this engine no lock. False,
  // without the call, if the engine has the file locked now, which makes it one of its own.
  [[nodiscard]] virtual bool while_unlocked(const std::string& /*path*/,
                                            const std::function<void()>& look) const {
    look();
    return true;
  }
  [[nodiscard]] virtual bool recognizes(const std::string& path, std::uint64_t size) const = 0;
  // Whether a writer keeps others out for as long as it has the file open, and not only for a
  // transaction.
  [[nodiscard]] virtual bool locks_while_open() const { return false; }
  // The endings of the files beside a database that are part of it, such as "-wal".
  [[nodiscard]] virtual std::span<const std::string_view> sidecars() const = 0;
  // Whether the file at `path`, whose name has one of those endings, can be the engine's by its
  // content. True in doubt: a live writer's file may be empty, or gone by now.
  [[nodiscard]] virtual bool is_sidecar(const std::string& path, std::string_view ending,
                                        std::uint64_t size) const = 0;
  // The file's bytes as they are.
  virtual Result<void> read(const std::filesystem::path& path, const ByteSink& sink) const = 0;
  // The same for the file in a captured state.
  virtual Result<void> read_captured(const Manifest& state, const ByteSink& sink,
                                     const Job& job) const = 0;
};

// A write or a delete, for the engine to run in a transaction of its own.
struct Trial {
  std::optional<std::string_view> script;  // Nothing if it drops a table.
  std::function<Result<void>(sql::Connection&)> run;
  const Manifest* previous = nullptr;
  DiffLimits limits;
};

struct PastRequest;

// Everything that the project knows about one database engine.
class Engine {
 public:
  explicit Engine(ResourceTypeDefinition type) : type_(std::move(type)) {}
  virtual ~Engine() = default;

  // The built-in type that it serves, with its aliases and fields.
  [[nodiscard]] const ResourceTypeDefinition& type() const { return type_; }
  // Its manifests' formats are "NAME/VERSION".
  [[nodiscard]] std::string_view name() const { return type_.name; }
  [[nodiscard]] virtual const sql::Driver& driver() const = 0;
  // For SQL that is written without a connection.
  [[nodiscard]] virtual const sql::Dialect& dialect() const = 0;

  // As in ResourceHandler and Cloneable.
  virtual Result<void> validate(const HandlerConfig& config) const = 0;
  virtual Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                                       const std::filesystem::path& folder) const = 0;
  virtual Result<void> check_dispensable(const HandlerConfig& /*clone*/,
                                         const Context& /*context*/) const {
    return {};
  }
  virtual Result<void> remove_clone(const HandlerConfig& /*clone*/,
                                    const Context& /*context*/) const {
    return {};
  }
  // Refuses a state that no clone could stand in for. Otherwise it may have the server copy the
  // whole database, and says whether it did.
  virtual Result<bool> seed_clone(const HandlerConfig& /*original*/, const HandlerConfig& /*clone*/,
                                  const Manifest& /*state*/, const Job& /*job*/) const {
    return false;
  }

  // As in Rehearsable: runs the trial in a transaction that is never committed.
  virtual Result<std::optional<ResourceChanges>> dry_run(const HandlerConfig& /*config*/,
                                                         const Trial& /*trial*/,
                                                         const Job& /*job*/) const {
    return std::nullopt;
  }

  // As in Isolating: runs the trial and commits it. `previous` is the latest state.
  virtual Result<std::optional<Transition>> isolate(const HandlerConfig& /*config*/,
                                                    const Trial& /*trial*/,
                                                    const Job& /*job*/) const {
    return std::nullopt;
  }

  // A connection, as for sql::Access::kRead, that sees a captured state which is not absent.
  // `config` is the original's, and confined. The arguments outlive the connection.
  virtual Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& /*config*/,
                                                                   const PastRequest& /*request*/,
                                                                   const Job& /*job*/) const {
    return fail(ErrorCode::kUnsupported, "this engine cannot read an earlier state");
  }

  // As in Diagnosable. What holds for any file needs no engine to find it.
  virtual Result<std::vector<Finding>> diagnose(const HandlerConfig& /*config*/,
                                                const Scope& /*scope*/,
                                                const Context& /*context*/) const {
    return {};
  }
  // A Restore that it hands out may outlive it.
  [[nodiscard]] virtual std::unique_ptr<Checkpointable> checkpoints(HandlerConfig config) const = 0;

  // Whether a `transaction_rollback` sandbox works on a temporary clone, for want of savepoints.
  [[nodiscard]] virtual bool sandboxes_by_copying() const { return false; }

  // Null unless a database is a file, named by the setting "path".
  [[nodiscard]] virtual const FileFormat* file_format() const { return nullptr; }

 private:
  ResourceTypeDefinition type_;
};

[[nodiscard]] std::span<const Engine* const> all();

// Null if there is none of that name.
[[nodiscard]] const Engine* find_engine(std::string_view name);
// The one whose type that is or inherits from. Null if there is none.
[[nodiscard]] const Engine* engine_of(std::string_view type, const TypeRegistryMap& types);

}  // namespace agents::engines
