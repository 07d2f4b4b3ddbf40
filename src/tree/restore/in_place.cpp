#include "tree/restore/in_place.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "base/errors.hpp"
#include "tree/content.hpp"
#include "tree/holes.hpp"

namespace agents::tree {
namespace {

Result<bool> holds_at(const File& file, std::uint64_t offset, std::string_view bytes) {
  std::string found(bytes.size(), '\0');
  return TRY(file.read_at(offset, found)) == bytes.size() && found == bytes;
}

// Gives the file the size `to`, followed by what it holds beyond `from`. No call does both, so
// nothing may come between the last read and the cut.
Result<void> move_end(const File& file, std::uint64_t from, std::uint64_t to) {
  if (from == to) return {};
  std::string end;
  std::string buffer(kFileChunkSize, '\0');
  for (std::size_t size = 1; size > 0;) {
    size = TRY(file.read_at(from + end.size(), buffer));
    end.append(buffer, 0, size);
  }
  TRY(resize(file, to));
  if (end.empty()) return {};
  const int flags = ::fcntl(file.descriptor(), F_GETFL);
  if (::fcntl(file.descriptor(), F_SETFL, flags | O_APPEND) != 0) {
    return cannot("append to", file.name());
  }
  TRY(file.write(end));
  if (::fcntl(file.descriptor(), F_SETFL, flags) != 0) return cannot("write", file.name());
  return {};
}

// A network file system refuses every lease that its server has not granted.
bool grants_leases(int descriptor) {
  struct statfs system{};
  return ::fstatfs(descriptor, &system) == 0 && system.f_type != NFS_SUPER_MAGIC &&
         system.f_type != SMB2_SUPER_MAGIC && system.f_type != CIFS_SUPER_MAGIC;
}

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

}  // namespace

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

Result<bool> starts_with_content(const File& file, const Entry& captured, const Job& job) {
  bool same = true;
  std::uint64_t offset = 0;
  const auto compare = [&](std::string_view bytes) -> Result<void> {
    same = same && TRY(holds_at(file, offset, bytes));
    offset += bytes.size();
    return {};
  };
  TRY(stream_content(captured, compare, job));
  return same;
}

Result<void> overwrite_in_place(const File& file, const Entry& captured, const Entry& goal,
                                const Job& job) {
  TRY(move_end(file, captured.size, goal.size));
  const Holes holes = holes_for(goal, &captured);
  const bool is_dense = holes.empty() && captured.holes.value_or(Holes()).empty();
  std::uint64_t offset = 0;
  const auto write = [&](std::string_view bytes) -> Result<void> {
    const std::uint64_t at = std::exchange(offset, offset + bytes.size());
    if (is_dense && offset <= captured.size && TRY(holds_at(file, at, bytes))) return {};
    return write_sparsely(file, at, bytes, holes);
  };
  return stream_content(goal, write, job);
}

}  // namespace agents::tree
