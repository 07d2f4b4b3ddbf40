#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agents/operations.hpp"
#include "base/os/attributes.hpp"
#include "base/os/file.hpp"

struct archive;

// Tar archives as streams, through libarchive: what engines, GNU tar and BusyBox write, and what
// they read.
namespace agents::handlers::container {

struct TarMember {
  enum class Type { kFile, kHardLink, kSymlink, kDirectory, kPipe, kOther };

  std::string path;
  Type type = Type::kFile;
  Permissions permissions;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // In seconds.
  std::string link;
  Attributes attributes;
};

struct FreeArchive {
  void operator()(archive* handle) const;
};

class TarReader {
 public:
  explicit TarReader(ByteSource source) : source_(std::move(source)) {}
  TarReader(TarReader&&) = delete;

  // Skips what is left of the last member. Nothing at the archive's end; a stream that stops
  // before that is a failure.
  Result<std::optional<TarMember>> next();
  // Fills the buffer with the next of the member's content.
  Result<void> read(std::span<char> buffer);

 private:
  Result<void> open();
  Failure failure() const;

  ByteSource source_;
  std::vector<char> block_;
  Result<std::size_t> last_read_ = 1;
  std::unique_ptr<archive, FreeArchive> handle_;
};

// Without finish(), the archive breaks off where it is.
class TarWriter {
 public:
  explicit TarWriter(ByteSink sink) : sink_(std::move(sink)) {}
  TarWriter(TarWriter&&) = delete;
  ~TarWriter() { sink_ = nullptr; }

  // Then write() must get all of its content.
  Result<void> add(const TarMember& member);
  Result<void> write(std::string_view content);
  Result<void> finish();

 private:
  Result<void> open();
  Result<void> outcome(bool succeeded) const;

  ByteSink sink_;
  Result<void> last_write_;
  std::unique_ptr<archive, FreeArchive> handle_;
};

}  // namespace agents::handlers::container
