#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "agents/operations.hpp"
#include "base/os/file.hpp"

namespace agents {

// The content for a write: its size is known, and any part can be read, from several threads at
// once. Copies share one file.
class SeekableInput {
 public:
  // What is left of `source`. It is copied to a temporary file in `folder`, unless it comes from
  // stream().
  static Result<SeekableInput> of(const ByteSource& source, const fs::path& folder,
                                  const Context& context);
  // What is left of a user's regular file, which is read where it lies. Nothing if the file is
  // small, since the kernel's own files do not have the size that they state, or if it is still
  // being written.
  static Result<std::optional<SeekableInput>> in_place(std::shared_ptr<const File> file);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Fills the buffer. Fails with kConflict once the file has changed.
  Result<void> read_at(std::uint64_t offset, std::span<char> buffer) const;
  // All of it, from the start.
  [[nodiscard]] ByteSource stream() const;

 private:
  SeekableInput(std::shared_ptr<const File> file, const Stat& status, std::uint64_t start)
      : file_(std::move(file)),
        modified_(status.st_mtim),
        start_(start),
        size_(static_cast<std::uint64_t>(status.st_size) - start) {}

  std::shared_ptr<const File> file_;
  timespec modified_;
  std::uint64_t start_;
  std::uint64_t size_;
};

}  // namespace agents
