#pragma once

#include <chrono>
#include <optional>
#include <thread>

#include "agents/context.hpp"
#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "engines/duckdb/client/thread_lock.hpp"

namespace agents::engines::duckdb {

// A database file under a lock that DuckDB respects: one for reading keeps writers out, one for
// writing keeps everybody out. It belongs to the descriptor, so no other close can drop it.
class LockedFile {
 public:
  // Fails with kBusy at once. The file may be absent.
  static Result<LockedFile> try_open(const fs::path& path, Use use);
  static Result<LockedFile> open(const fs::path& path, Use use, std::chrono::milliseconds timeout,
                                 const Context& context);

  [[nodiscard]] const fs::path& path() const { return path_; }
  // Null if it is absent.
  [[nodiscard]] const File* file() const { return file_ ? &*file_ : nullptr; }

  // Makes an empty file, locked for writing, where there is none.
  Result<void> create();
  Result<void> remove();
  // Makes way for DuckDB's own write lock. The other threads are still kept out.
  void hand_over() { file_.reset(); }
  // Opens it for reading under DuckDB's lock, which then lasts no longer than this object.
  Result<void> reopen();

 private:
  LockedFile(fs::path path, ThreadLock thread_lock)
      : path_(std::move(path)), thread_lock_(std::move(thread_lock)) {}

  fs::path path_;
  ThreadLock thread_lock_;
  std::optional<File> file_;
};

// Repeats `attempt` while it fails with kBusy, until the time is up.
template <class Attempt>
[[nodiscard]] std::invoke_result_t<Attempt> while_busy(std::chrono::milliseconds timeout,
                                                       const Context& context, Attempt attempt) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (true) {
    auto result = attempt();
    const bool busy = !result && result.error().code == ErrorCode::kBusy;
    if (!busy || std::chrono::steady_clock::now() >= deadline) return result;
    TRY(context.check());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace agents::engines::duckdb
