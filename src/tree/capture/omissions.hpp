#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/diagnosis.hpp"

namespace agents::tree {

// Why a path is not captured.
inline constexpr std::string_view kUnreadable = "no permission to read";
inline constexpr std::string_view kSpecialFile = "a socket, pipe or device";
[[nodiscard]] std::string too_deep();
// One of those as a reason in Omissions, which the two below are already.
[[nodiscard]] std::string not_captured(std::string_view why);

inline constexpr const char* kGitFolderOutside =
    "git keeps the commits, HEAD and index of this work tree outside, where they are not captured";
inline constexpr const char* kLinkedOutside =
    "hard links to names that are not captured are not restored";
// Whether it matters that the file at `path` has such a name.
[[nodiscard]] bool misses_its_links(std::string_view path);

// Collects, from several threads, what a capture does not cover.
class Omissions {
 public:
  void add(std::string path, const std::string& reason, std::string_view fix = {});
  [[nodiscard]] bool names(const std::string& path);

  // A line for each reason, naming the first paths and counting the rest.
  [[nodiscard]] std::vector<std::string> describe();
  // The same lines, each with its fix, and with its first path as the object.
  [[nodiscard]] std::vector<Finding> findings();

 private:
  std::mutex mutex_;
  std::map<std::string, std::set<std::string>> paths_by_reason_;
  std::map<std::string, std::string> fixes_;  // By reason.
};

}  // namespace agents::tree
