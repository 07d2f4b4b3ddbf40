#include "catalog/reserve.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/errors.hpp"

namespace agents::catalog {
namespace {

constexpr off_t kReserveSize = off_t{1} << 20U;
constexpr off_t kReserveStep = off_t{32} << 10U;

}  // namespace

void Reserve::replenish(const fs::path& path) {
  Stat status{};
  if (::stat(path.c_str(), &status) == 0 && status.st_blocks * S_BLKSIZE >= kReserveSize) return;
  struct statvfs disk{};
  if (::statvfs(path.parent_path().c_str(), &disk) != 0) return;
  if (disk.f_bavail * disk.f_frsize < 2 * static_cast<std::uint64_t>(kReserveSize)) return;
  const auto lock = FileLock::try_acquire(path, FileLock::Mode::kExclusive);
  if (!lock || !*lock) return;
  if (const auto file = File::open(path, O_RDWR)) {
    std::ignore = ::posix_fallocate(file->descriptor(), 0, kReserveSize);
  }
}

Result<Reserve> Reserve::release(const fs::path& path, const Context& context) {
  FileLock lock = TRY(FileLock::acquire(path, FileLock::Mode::kExclusive, "the store", context));
  File file = TRY(File::open(path, O_RDWR));
  TRY(file.resize(0));
  return Reserve(std::move(lock), std::move(file));
}

Reserve::~Reserve() {
  if (file_.descriptor() < 0) return;
  off_t size = kReserveSize;
  while (size > 0 && ::posix_fallocate(file_.descriptor(), 0, size) != 0) size -= kReserveStep;
}

}  // namespace agents::catalog
