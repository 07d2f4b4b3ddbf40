#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "handlers/container/container.hpp"
#include "handlers/directory/confined_path.hpp"

namespace agents::handlers::container {

// Whether the path is in /proc, /sys or /dev.
[[nodiscard]] bool is_the_kernels(std::string_view path);
// Whether it is one of those three, or a place at which engines mount a file of their own.
[[nodiscard]] bool is_the_engines(std::string_view path);

// The places in a container that are not part of its own file system.
class Mounts {
 public:
  // `table` is the container's /proc/self/mountinfo, or empty if that cannot be had. It knows more
  // than the engine does, and has links resolved.
  Mounts(const Inspection& container, std::string_view table,
         const std::vector<GuardedPath>& guarded);

  // Without the root, and without what is in /proc, /sys and /dev.
  [[nodiscard]] const std::set<std::string, std::less<>>& points() const { return points_; }
  // What the workspace guards on this machine, where bind mounts show it in the container.
  [[nodiscard]] const std::vector<GuardedPath>& guarded() const { return guarded_; }

  // The nearest of the points that holds the path, or else the root.
  [[nodiscard]] std::string point_of(std::string path) const;
  // Whether the path is on a tmpfs. Only a program in the running container can reach that:
  // Docker's `cp` reads and writes the folder that the mount hides.
  [[nodiscard]] bool is_in_memory(const std::string& path) const {
    return in_memory_.contains(point_of(path));
  }
  // Whether what is at the path is the engine's, as far as can be told.
  [[nodiscard]] bool is_provided(const std::string& path) const;

  // Fails if that use of `path` would reach what is guarded.
  Result<void> check_allowed(const std::string& path, Use use) const;
  // Fails unless a rollback could safely restore each of the volumes.
  Result<void> check_coverable(const Words& volumes) const;

 private:
  std::set<std::string, std::less<>> points_;
  std::set<std::string> read_only_;
  std::set<std::string> in_memory_;
  bool has_table_;
  std::vector<GuardedPath> guarded_;
  Words misplaced_;  // Guarded mounts whose destination leads through a link.
};

}  // namespace agents::handlers::container
