#pragma once

#include <cerrno>
#include <filesystem>

#include "base/sqlite_api.hpp"

// A state folder that this process may read but not write, as in a coding agent's sandbox.
namespace agents {

// Landlock gives the first, and a read-only mount the last.
[[nodiscard]] inline bool is_write_denied(int error_number) {
  return error_number == EACCES || error_number == EPERM || error_number == EROFS;
}

// What every attempt to change it fails with.
[[nodiscard]] Failure read_only_state();

namespace sqlite_api {

// Opens what Database::open_state() does. It sees what other processes commit, now and later.
// Writes fail with read_only_state(), but for those to temporary tables.
Result<Database> open_state_for_reading(const std::filesystem::path& path);

[[nodiscard]] bool is_read_only_state(sqlite3* connection);

}  // namespace sqlite_api
}  // namespace agents
