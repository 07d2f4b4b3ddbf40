#include "base/os/file_system.hpp"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>

#include "base/errors.hpp"

namespace agents {
namespace {

// The kernel refuses a read lease on a file that is open for writing. Safe after a fork().
bool has_writer(int folder, const char* name) {
  const int file = ::openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return false;
  bool refused = false;
  // A writer that comes during the lease would end the process with SIGIO. SIGURG is ignored.
  if (::fcntl(file, F_SETSIG, SIGURG) == 0) {
    refused = ::fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN && grants_leases(file);
    ::fcntl(file, F_SETLEASE, F_UNLCK);
  }
  ::close(file);
  return refused;
}

std::string link_to(const File& file) {
  return "/proc/self/fd/" + std::to_string(file.descriptor());
}

}  // namespace

bool grants_leases(int descriptor) {
  struct statfs system{};
  return ::fstatfs(descriptor, &system) == 0 && system.f_type != NFS_SUPER_MAGIC &&
         system.f_type != SMB2_SUPER_MAGIC && system.f_type != CIFS_SUPER_MAGIC;
}

bool make_writes_show(int descriptor) {
  struct statfs system{};
  if (::fstatfs(descriptor, &system) != 0 || system.f_type == TMPFS_MAGIC ||
      system.f_type == RAMFS_MAGIC || system.f_type == HUGETLBFS_MAGIC) {
    return false;
  }
  if (system.f_type != OVERLAYFS_SUPER_MAGIC) {
    return ::sync_file_range(descriptor, 0, 0,
                             SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0;
  }
  // The pages belong to the file in a layer below. This request reaches it, costs no flush of the
  // disk as fsync() does, and fails if that layer is in memory.
  fiemap request;  // NOLINT(*-member-init): its last member has no size.
  std::memset(&request, 0, sizeof request);
  request.fm_length = 1;
  request.fm_flags = FIEMAP_FLAG_SYNC;
  return ::ioctl(descriptor, FS_IOC_FIEMAP, &request) == 0;
}

void start_writeback(const File& file, std::uint64_t offset, std::size_t size) {
  ::sync_file_range(file.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(size),
                    SYNC_FILE_RANGE_WRITE);
}

Result<void> sync_file_system(const File& file) {
  if (::syncfs(file.descriptor()) != 0) return cannot("sync", file.name());
  return {};
}

bool punch_hole(const File& file, std::uint64_t offset, std::size_t size) {
  return ::fallocate(file.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     static_cast<off_t>(offset), static_cast<off_t>(size)) == 0;
}

bool is_open_for_writing(const File& folder, const std::string& name) {
  return has_writer(folder.descriptor(), name.c_str());
}

bool is_database_open_for_writing(const File& folder, const std::string& name) {
  // Closing the file here would drop this process's locks on it, so a child asks. One at a time,
  // since each holds copies of the descriptors that other threads had open.
  static std::mutex one_child;
  const std::scoped_lock lock(one_child);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(has_writer(folder.descriptor(), name.c_str()) ? 1 : 0);
  if (child < 0) return false;
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

File create_nameless(const File& folder, mode_t mode) {
  File file(::openat(folder.descriptor(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode),
            folder.name());
  if (::access(link_to(file).c_str(), F_OK) != 0) return {};
  return file;
}

bool give_name(const File& nameless, const File& folder, const std::string& name) {
  return ::linkat(AT_FDCWD, link_to(nameless).c_str(), folder.descriptor(), name.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
}

fs::path path_of_this_program() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown);
}

}  // namespace agents
