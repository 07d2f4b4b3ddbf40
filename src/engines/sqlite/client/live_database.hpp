#pragma once

#include <optional>

#include "engines/sqlite/checkpoint/snapshot.hpp"
#include "engines/sqlite/client/user_database.hpp"

namespace agents::engines::sqlite {

// Whatever is at a database's path now. If that is a database, it is locked.
class LiveDatabase {
 public:
  enum class Lock {
    kRead,   // In WAL mode writers go on; with a rollback journal they wait.
    kWrite,  // With a rollback journal, readers wait too.
  };

  static Result<LiveDatabase> open(const HandlerConfig& config, Lock lock, const Context& context);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const HandlerConfig& config() const { return config_; }
  // Null if the file is absent or damaged.
  [[nodiscard]] UserDatabase* connection() { return database_ ? &*database_ : nullptr; }

  // Locks again after the transaction has ended.
  Result<void> lock(Lock lock);

  // Needs the lock. `previous` only saves work.
  Result<Snapshot> capture(const Snapshot& previous, const Job& job);

 private:
  LiveDatabase(fs::path path, HandlerConfig config)
      : path_(std::move(path)), config_(std::move(config)) {}

  fs::path path_;
  HandlerConfig config_;
  std::optional<UserDatabase> database_;
};

// Captures what a connection that holds a lock sees. It must have no writes that are not committed.
Result<Snapshot> capture_locked(const sqlite_api::Database& database, const fs::path& path,
                                const Snapshot& previous, const Job& job);

}  // namespace agents::engines::sqlite
