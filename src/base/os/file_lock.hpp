#pragma once

#include <optional>
#include <string_view>

#include "agents/context.hpp"
#include "base/os/file.hpp"

namespace agents {

// An advisory lock between threads and processes. It ends with the object, or with the process.
class FileLock {
 public:
  enum class Mode { kShared, kExclusive };

  // Waits for its turn, until cancelled or for ten minutes. `what` names the thing locked.
  static Result<FileLock> acquire(const fs::path& path, Mode mode, std::string_view what,
                                  const Context& context);

  // Nothing if the lock is taken.
  static Result<std::optional<FileLock>> try_acquire(const fs::path& path, Mode mode);

 private:
  explicit FileLock(File file) : file_(std::move(file)) {}

  File file_;
};

}  // namespace agents
