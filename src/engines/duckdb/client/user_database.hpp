#pragma once

#include <memory>

#include "agents/handler.hpp"
#include "engines/duckdb/client/instance.hpp"
#include "engines/duckdb/client/locked_file.hpp"

namespace agents::engines::duckdb {

// A user's database, open in DuckDB and locked. Unless something is committed, closing it leaves
// the files as it found them.
class UserDatabase {
 public:
  // Waits for the lock. Fails with kNotFound for a missing file, unless it is for writing, and
  // with kDamaged for one that is no database.
  static Result<std::unique_ptr<UserDatabase>> open(const HandlerConfig& config, Use use,
                                                    const Context& context);

  UserDatabase(LockedFile file, Instance instance, bool created)
      : file_(std::move(file)), instance_(std::move(instance)), created_(created) {}
  UserDatabase(const UserDatabase&) = delete;
  UserDatabase& operator=(const UserDatabase&) = delete;
  ~UserDatabase();

  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const fs::path& path() const { return file_.path(); }
  // What SQL calls it.
  [[nodiscard]] const std::string& name() const { return name_; }

  // The file, to be read under DuckDB's lock. Null while there is none but the blank one that
  // opening it has made.
  Result<const LockedFile*> files();
  // Does now what closing it would do to the files.
  void fold_wal() const;

  void note_commit() { committed_ = true; }
  // Has later commits written into the file itself, and not into the WAL.
  Result<void> bypass_wal() const;
  // For when DuckDB's memory is not to be trusted: what was committed then stays in the WAL.
  void never_fold_wal() { may_fold_ = false; }

 private:
  Result<void> set_up(Use use, const HandlerConfig& config);

  LockedFile file_;
  Instance instance_;
  std::string name_;
  bool created_;
  bool committed_ = false;
  bool may_fold_ = true;
};

}  // namespace agents::engines::duckdb
