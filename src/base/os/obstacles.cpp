#include "base/os/obstacles.hpp"

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

Result<fs::path> nearest_that_exists(fs::path path) {
  while (!TRY(examine(path))) path = path.parent_path();
  return path;
}

// Closing the file here would drop this process's locks on it, so a child asks.
std::optional<pid_t> present_holder(const fs::path& path, WantedLock wanted) {
  void* shared =
      ::mmap(nullptr, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return std::nullopt;
  auto* answer = static_cast<pid_t*>(shared);
  const pid_t child = ::fork();
  if (child == 0) {
    struct flock lock{.l_type = wanted.exclusive ? short{F_WRLCK} : short{F_RDLCK},
                      .l_start = wanted.start,
                      .l_len = wanted.length};
    const int file = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (::fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) {
      *answer = lock.l_pid > 0 ? lock.l_pid : -1;
    }
    ::_exit(0);
  }
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  const pid_t holder = *answer;
  ::munmap(shared, sizeof(pid_t));
  return holder == 0 ? std::nullopt : std::optional(holder);
}

}  // namespace

Result<void> check_may_create(const fs::path& path) {
  const fs::path folder = TRY(nearest_that_exists(path.parent_path()));
  if (::access(folder.c_str(), W_OK | X_OK) != 0) return cannot("write in", folder.native());
  return {};
}

bool is_irremovable(const fs::path& path) {
  struct statx file{};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_UID, &file) != 0) return false;
  if ((file.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND)) != 0) return true;
  const uid_t user = ::geteuid();
  if (user == 0 || user == file.stx_uid) return false;
  const std::optional<Stat> folder = examine(path.parent_path()).value_or(std::nullopt);
  return folder && (folder->st_mode & S_ISVTX) != 0 && folder->st_uid != user;
}

std::optional<std::uint64_t> free_space(const fs::path& path) {
  struct statvfs disk{};
  if (::statvfs(nearest_that_exists(path).value_or(path).c_str(), &disk) != 0 ||
      disk.f_blocks == 0) {
    return std::nullopt;
  }
  return (::geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize;
}

Result<void> check_room(const fs::path& path, std::uint64_t from, std::uint64_t to) {
  if (to <= from || free_space(path).value_or(to) >= to - from) return {};
  return os_failure(ENOSPC,
                    quote(path.native()) + " has no room to grow by " + human_size(to - from));
}

std::optional<std::string> lasting_holder(const fs::path& path, WantedLock wanted) {
  constexpr int kLooks = 20;
  for (int look = 1;; ++look) {
    const std::optional<pid_t> holder = present_holder(path, wanted);
    if (!holder) return std::nullopt;
    if (look == kLooks)
      return *holder > 0 ? "process " + std::to_string(*holder) : "another program";
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace agents
