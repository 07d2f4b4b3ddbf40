#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace agents::tree {

// Collects, from several threads, what a capture does not cover.
class Omissions {
 public:
  void add(std::string path, const std::string& reason);
  [[nodiscard]] bool names(const std::string& path);

  // A line for each reason, naming the first paths and counting the rest.
  [[nodiscard]] std::vector<std::string> describe();

 private:
  std::mutex mutex_;
  std::map<std::string, std::set<std::string>> paths_by_reason_;
};

}  // namespace agents::tree
