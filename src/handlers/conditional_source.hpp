#pragma once

#include <functional>
#include <span>

#include "agents/operations.hpp"
#include "base/errors.hpp"

namespace agents::handlers {

// A ByteSource for a write that must not replace anything but what the bytes were made from. It
// checks that at its end, so any handler honours it. One that can do better finds it with
// ByteSource::target().
struct ConditionalSource {
  ByteSource bytes;
  std::function<Result<bool>()> is_current;  // Whether the file still has that content.
  std::function<Failure()> give_way;         // How the write fails if another writer is ahead.

  Result<std::size_t> operator()(std::span<char> buffer) const {
    const std::size_t size = TRY(bytes(buffer));
    if (size == 0 && !TRY(is_current())) return give_way();
    return size;
  }
};

}  // namespace agents::handlers
