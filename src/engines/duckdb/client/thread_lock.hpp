#pragma once

#include <optional>
#include <string>

namespace agents::engines::duckdb {

enum class Use { kRead, kWrite };

// The right, among the threads of this process, to open a database file: many read, or one writes.
//
// DuckDB's own lock is a POSIX lock. It does not keep out a second DuckDB in the same process,
// and closing any descriptor of the file drops it. So no descriptor is opened without this lock.
class ThreadLock {
 public:
  // Nothing if another thread's use is in the way. `path` has its links resolved.
  [[nodiscard]] static std::optional<ThreadLock> try_take(std::string path, Use use);

  ThreadLock(ThreadLock&& other) noexcept;
  ThreadLock& operator=(ThreadLock&&) = delete;
  ~ThreadLock();

 private:
  explicit ThreadLock(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace agents::engines::duckdb
