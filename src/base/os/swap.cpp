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

bool swap_entries(const File& first_folder, const std::string& first, const File& second_folder,
                  const std::string& second) {
  return ::renameat2(first_folder.descriptor(), first.c_str(), second_folder.descriptor(),
                     second.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace agents
