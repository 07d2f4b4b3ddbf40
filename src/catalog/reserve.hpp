#pragma once

#include "agents/context.hpp"
#include "base/os/file_lock.hpp"

namespace agents::catalog {

// A file that holds a little of the disk, since even removing things needs room. While the object
// lasts, that room is free.
class Reserve {
 public:
  // Fills a reserve that is missing or short, if the disk can well spare it.
  static void replenish(const fs::path& path);

  static Result<Reserve> release(const fs::path& path, const Context& context);
  Reserve(Reserve&&) = default;
  Reserve& operator=(Reserve&&) = delete;
  // Takes back as much as there is.
  ~Reserve();

 private:
  Reserve(FileLock lock, File file) : lock_(std::move(lock)), file_(std::move(file)) {}

  FileLock lock_;
  File file_;
};

}  // namespace agents::catalog
