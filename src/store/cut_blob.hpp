#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "store/blob.hpp"

namespace agents::store {

// Bytes that are read in pieces, each once.
struct Source {
  enum class Access {
    kAtRandom,    // From as many threads as there are idle cores.
    kByRequests,  // From as many as a server is sent requests at once.
    kInOrder,     // One piece after the other, though not always from the same thread.
  };

  std::uint64_t size = 0;
  // Gives exactly that many bytes, or fails.
  std::function<Result<std::string>(std::uint64_t offset, std::size_t size)> read;
  std::size_t piece_size = std::size_t{512} << 10U;
  Access access = Access::kAtRandom;

  [[nodiscard]] static Source of(std::uint64_t size, ReadAt read,
                                 Access access = Access::kAtRandom);
};

// Stores the bytes in chunks that are cut by content, so that an insertion changes only those
// around it. The result depends on the bytes alone. A chunk that `previous` has anywhere costs only
// its reading. Each thread holds one piece.
Result<Blob> capture_by_content(const Source& source, const Blob& previous, const Job& job);

}  // namespace agents::store
