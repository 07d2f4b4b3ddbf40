#include "engines/duckdb/client/locked_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb {
namespace {

Failure busy(const fs::path& path, std::string cause) {
  return fail(ErrorCode::kBusy, quote(path.native()) + " is busy", std::move(cause),
              "a DuckDB file has one writer or several readers: close it there" +
                  on_command_line("or wait longer with --lock-timeout"));
}

Result<void> lock(const File& file, Use use) {
  struct flock whole{.l_type = use == Use::kWrite ? short{F_WRLCK} : short{F_RDLCK}};
  if (::fcntl(file.descriptor(), F_OFD_SETLK, &whole) == 0) return {};
  if (errno != EAGAIN && errno != EACCES) return cannot("lock", file.name());
  const bool known = ::fcntl(file.descriptor(), F_OFD_GETLK, &whole) == 0 && whole.l_pid > 0;
  if (!known) return busy(file.name(), "another program holds a lock on it");
  return busy(file.name(), fmt::format("process {} holds a {} lock on it", whole.l_pid,
                                       whole.l_type == F_WRLCK ? "write" : "read"));
}

}  // namespace

Result<LockedFile> LockedFile::try_open(const fs::path& path, Use use) {
  auto thread_lock = ThreadLock::try_take(path, use);
  if (!thread_lock) return busy(path, "another operation of this program holds a lock on it");
  LockedFile locked(path, std::move(*thread_lock));
  const std::optional<Stat> named = TRY(examine(path));
  if (!named) return locked;
  if (!S_ISREG(named->st_mode)) {
    return fail(ErrorCode::kInvalidArgument, quote(path.native()) + " is not a regular file", {},
                "give the path of the database file");
  }
  locked.file_ = TRY(File::open(path, (use == Use::kWrite ? O_RDWR : O_RDONLY) | O_NOFOLLOW));
  TRY(lock(*locked.file_, use));
  if (TRY(examine(path)).value_or(Stat()).st_ino != TRY(locked.file_->status()).st_ino) {
    return busy(path, "another program has just replaced it");
  }
  return locked;
}

Result<LockedFile> LockedFile::open(const fs::path& path, Use use,
                                    std::chrono::milliseconds timeout, const Context& context) {
  return while_busy(timeout, context, [&] { return try_open(path, use); });
}

Result<void> LockedFile::create() {
  if (TRY(examine(path_))) return busy(path_, "another program has just created it");
  file_ = TRY(File::open(path_, O_RDWR | O_CREAT | O_EXCL));
  // A program that tries the empty file lets go of it at once.
  return while_busy(std::chrono::seconds(1), {}, [&] { return lock(*file_, Use::kWrite); });
}

Result<void> LockedFile::reopen() {
  if (!file_) file_ = TRY(File::open(path_, O_RDONLY | O_NOFOLLOW));
  return {};
}

Result<void> LockedFile::remove() {
  if (::unlink(path_.c_str()) != 0 && errno != ENOENT) return cannot("remove", path_.native());
  file_.reset();
  return {};
}

}  // namespace agents::engines::duckdb
