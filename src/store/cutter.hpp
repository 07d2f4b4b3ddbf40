#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace agents::store {

// Finds the ends of chunks by their content, as FastCDC does (Xia et al., USENIX ATC 2016). An end
// depends on the chunk's own bytes alone, not on the pieces in which they arrive.
//
// The sizes and the hash are part of the stored format: with others, equal files would get
// different names.
class Cutter {
 public:
  // The first bytes of a chunk are not looked at, which makes this several times faster than the
  // hashing that follows.
  static constexpr std::size_t kSmallest = std::size_t{64} << 10U;
  // From here on an end is four times as likely, so most chunks are about this large.
  static constexpr std::size_t kNormal = std::size_t{96} << 10U;
  static constexpr std::size_t kLargest = std::size_t{256} << 10U;

  // How many of `bytes` complete the present chunk. Nothing if it takes them all and goes on.
  std::optional<std::size_t> find_end(std::string_view bytes);

 private:
  std::size_t size_ = 0;  // Of the present chunk so far.
  std::uint64_t hash_ = 0;
};

}  // namespace agents::store
