#pragma once

#include <cstdint>
#include <vector>

#include "base/os/file.hpp"

namespace agents {

// A file or folder that a confined program may use, with all that is below it.
struct Grant {
  enum class Access { kList, kRead, kWrite };

  fs::path path;
  Access access = Access::kRead;
  std::uint64_t inode = 0;  // The kernel ties the grant to this, and not to the path.

  bool operator==(const Grant&) const = default;
};

[[nodiscard]] bool has_landlock();

// Keeps the thread from all other files: for good, and with all that it starts.
Result<void> confine_this_thread(const std::vector<Grant>& grants);

}  // namespace agents
