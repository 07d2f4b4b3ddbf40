#include "base/os/file_times.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/os/file.hpp"

namespace agents {
namespace {

std::chrono::nanoseconds since_zero(const std::timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
  std::timespec now{};
  std::ignore = ::clock_gettime(clock, &now);
  return since_zero(now);
}

// The two clocks run at one rate, so only setting the time moves them apart.
std::chrono::nanoseconds clock_setting() {
  while (true) {
    const auto running = read_clock(CLOCK_MONOTONIC_COARSE);
    const auto set = read_clock(CLOCK_REALTIME_COARSE);
    if (read_clock(CLOCK_MONOTONIC_COARSE) == running) return set - running;
  }
}

}  // namespace

std::optional<std::string> clock_epoch() {
  const auto file = File::open("/proc/sys/kernel/random/boot_id", O_RDONLY);
  std::array<char, 36> boot{};
  if (!file || file->read(boot).value_or(0) != boot.size()) return std::nullopt;
  return std::string(boot.data(), boot.size()) + std::to_string(clock_setting().count());
}

bool stamps_every_write(int descriptor) {
  struct statfs system{};
  if (::fstatfs(descriptor, &system) != 0) return false;
  switch (static_cast<std::uint32_t>(system.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC: return true;
    default: return false;
  }
}

bool wait_for_tick_after(const std::timespec& time) {
  constexpr std::chrono::milliseconds kLongestWait(50);
  while (true) {
    const auto left = since_zero(time) - read_clock(CLOCK_REALTIME_COARSE);
    if (left.count() < 0) return true;
    if (left > kLongestWait) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

// The search takes the inode's lock, which a write holds. On XFS any read does.
bool wait_for_writes(int descriptor) {
  return ::lseek(descriptor, 0, SEEK_DATA) >= 0 || errno == ENXIO;
}

}  // namespace agents
