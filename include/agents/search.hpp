#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace agents {

struct SearchOptions {
  std::string path;        // Only this folder or file.
  std::uint64_t skip = 0;  // Matches to pass over, for paging.
  std::uint64_t max_matches = 100;
  // Then it gives what it has found, and a warning.
  std::chrono::milliseconds time_limit = std::chrono::seconds(20);
};

// A line of a file.
struct SearchMatch {
  std::string path;
  std::uint64_t line = 0;  // From 1.
  std::string text;        // Of a long line, the part around the match.
};

struct SearchResult {
  std::vector<SearchMatch> matches;   // Folder by folder, in the order of the names.
  bool more = false;                  // Others follow the last.
  std::vector<std::string> warnings;  // What was left unsearched, other than by the rules.
};

}  // namespace agents
