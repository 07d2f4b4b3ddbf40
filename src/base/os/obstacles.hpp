#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/os/file.hpp"

// What would stop a change to a file, found without making one.
namespace agents {

// Fails unless this user may make a file at `path`, with the folders that it lacks.
Result<void> check_may_create(const fs::path& path);

// Whether a file that is there cannot be removed or replaced, though its folder may be written:
// it is immutable, or it is another user's in a sticky folder.
[[nodiscard]] bool is_irremovable(const fs::path& path);

// For this user, on the file system that holds `path` or would hold it. Nothing if it does not say.
[[nodiscard]] std::optional<std::uint64_t> free_space(const fs::path& path);
// Fails unless the file or folder at `path` has room to grow from one size to the other.
Result<void> check_room(const fs::path& path, std::uint64_t from, std::uint64_t to);

// A lock that somebody would like to have on some bytes of a file. A length of 0 is all of them.
struct WantedLock {
  bool exclusive = true;
  off_t start = 0;
  off_t length = 0;
};

// Who keeps a lock in its way for more than a moment: "process 123", or "another program". It takes
// no lock, and costs this process none.
[[nodiscard]] std::optional<std::string> lasting_holder(const fs::path& path, WantedLock wanted);

}  // namespace agents
