#include "base/os/swap.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/os/file_system.hpp"

namespace agents {

WriterWatch::WriterWatch(File file) : file_(std::move(file)) {
  // A writer's arrival would end the process with SIGIO. SIGURG is ignored.
  if (::fcntl(file_.descriptor(), F_SETSIG, SIGURG) != 0) return;
  leased_ = ::fcntl(file_.descriptor(), F_SETLEASE, F_RDLCK) == 0;
  was_open_ = !leased_ && errno == EAGAIN && grants_leases(file_.descriptor());
}

bool WriterWatch::has_seen_writer() const {
  return was_open_ || (leased_ && ::fcntl(file_.descriptor(), F_GETLEASE) != F_RDLCK);
}

bool swap_entries(const File& folder, const std::string& name, const File& other_folder,
                  const std::string& other_name) {
  return ::renameat2(folder.descriptor(), name.c_str(), other_folder.descriptor(),
                     other_name.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace agents
