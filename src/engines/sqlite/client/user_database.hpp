#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <stop_token>

#include "agents/handler.hpp"
#include "base/os/file.hpp"
#include "base/sqlite_api.hpp"

namespace agents::engines::sqlite {

// The database file of a resource, with links resolved.
Result<fs::path> database_path(const HandlerConfig& config);

// A connection to a user's database, with bounded and interruptible waits for locks. Merely
// reading through it leaves the files as it found them.
class UserDatabase {
 public:
  // Fails with kNotFound for a missing file, unless `create`, and with kDamaged for one that is
  // no database.
  static Result<UserDatabase> open(const HandlerConfig& config, bool create, std::stop_token stop);
  // The process's one database in memory, which lasts while a connection to it is open.
  static Result<UserDatabase> open_in_memory(std::chrono::milliseconds lock_timeout);
  // Takes over a connection to a stored image, and keeps that open for it.
  [[nodiscard]] static UserDatabase of_image(sqlite_api::Database database,
                                             std::shared_ptr<const void> image,
                                             std::stop_token stop);

  const sqlite_api::Database& operator*() const { return database_; }
  const sqlite_api::Database* operator->() const { return &database_; }

  // As in sql::Connection.
  void interrupt(bool interrupted) { waiting_->interrupted = interrupted; }
  // From now on only interrupt() ends a wait or a statement early.
  void ignore_stop_token() { waiting_->stop = {}; }
  // Whether closing as the last connection moves the WAL into the database and deletes it.
  void fold_wal_on_close(bool fold);

  struct Waiting {
    std::chrono::milliseconds timeout{0};
    std::stop_token stop;
    std::atomic<bool> interrupted = false;
    std::chrono::steady_clock::time_point since;
  };

 private:
  UserDatabase(sqlite_api::Database database, std::chrono::milliseconds lock_timeout,
               std::stop_token stop);

  std::unique_ptr<Waiting> waiting_;  // SQLite's callbacks point here.
  std::shared_ptr<const void> image_;
  sqlite_api::Database database_;
};

}  // namespace agents::engines::sqlite
