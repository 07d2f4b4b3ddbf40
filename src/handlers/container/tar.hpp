#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "agents/operations.hpp"
#include "base/file.hpp"
#include "base/os/attributes.hpp"

// Tar archives as streams: what engines, GNU tar and BusyBox write, and what they read.
namespace agents::handlers::container {

struct TarMember {
  // The values are the format's own. Any other is a device or the like.
  enum class Type : char {
    kFile = '0',
    kHardLink = '1',
    kSymlink = '2',
    kDirectory = '5',
    kPipe = '6'
  };

  std::string path;
  Type type = Type::kFile;
  Permissions permissions;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // In seconds.
  std::string link;
  Attributes attributes;
};

class TarReader {
 public:
  explicit TarReader(ByteSource source) : source_(std::move(source)) {}

  // Skips what is left of the last member. Nothing at the archive's end; a stream that stops
  // before that is a failure.
  [[nodiscard]] Result<std::optional<TarMember>> next();
  // Fills the buffer with the next of the member's content.
  [[nodiscard]] Result<void> read(std::span<char> buffer);

 private:
  Result<void> fill(std::span<char> buffer);
  Result<std::optional<TarMember>> next_header();
  Result<std::string> read_text(std::uint64_t size);

  ByteSource source_;
  std::uint64_t unread_ = 0;  // Up to the next header.
};

// An archive is, for each member, its header, content and padding; and then the end.
[[nodiscard]] std::string tar_header(const TarMember& member);
[[nodiscard]] std::string tar_padding(std::uint64_t size);
[[nodiscard]] std::string tar_end();

}  // namespace agents::handlers::container
