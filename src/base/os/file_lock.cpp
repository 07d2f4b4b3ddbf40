#include "base/os/file_lock.hpp"

#include <sys/file.h>

#include <chrono>
#include <thread>

#include "base/errors.hpp"

namespace agents {

Result<FileLock> FileLock::acquire(const fs::path& path, Mode mode, std::string_view what,
                                   const Context& context) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 10min;
  for (bool announced = false; std::chrono::steady_clock::now() < deadline; announced = true) {
    if (auto lock = TRY(try_acquire(path, mode))) return std::move(*lock);
    if (!announced) context.begin("Waiting for " + std::string(what), 0);
    context.advance(0);
    TRY(context.check());
    std::this_thread::sleep_for(5ms);
  }
  return fail(ErrorCode::kBusy, std::string(what) + " is busy",
              "another agents process has held it for ten minutes",
              "wait for that process, or stop it");
}

Result<std::optional<FileLock>> FileLock::try_acquire(const fs::path& path, Mode mode) {
  auto opened = File::open(path, O_RDWR | O_CREAT);
  if (!opened && opened.error().code == ErrorCode::kPermissionDenied) {
    if (auto readable = File::open(path, O_RDONLY)) opened = std::move(readable);  // It locks too.
  }
  File file = TRY(std::move(opened));
  const int operation = mode == Mode::kShared ? LOCK_SH : LOCK_EX;
  if (::flock(file.descriptor(), operation | LOCK_NB) == 0) return FileLock(std::move(file));
  if (errno == EWOULDBLOCK) return std::nullopt;
  return cannot("lock", path.native());
}

}  // namespace agents
