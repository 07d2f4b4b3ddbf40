#include "base/os/heap.hpp"

#include <malloc.h>

namespace agents {

void keep_freed_memory() {
  constexpr int kLargestFromHeap = 8 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe)
  ::mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kLargestFromHeap);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace agents
