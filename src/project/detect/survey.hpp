#pragma once

#include <string>
#include <vector>

#include "base/os/file.hpp"

namespace agents::project {

// What one walk through a project finds. Paths start at its root.
struct Survey {
  struct DatabaseFile {
    std::string type;
    fs::path path;
  };

  fs::path root;
  // Those that may be an application's: the root, which is empty, and two levels below it.
  std::vector<fs::path> folders;
  std::vector<DatabaseFile> databases;  // Not those of tests, examples and dependencies.
  std::vector<fs::path> generated;      // Virtual environments, caches and servers' data folders.

  // A small file's text; empty if it is absent or cannot be read.
  [[nodiscard]] std::string text_of(const fs::path& file) const;
  [[nodiscard]] bool has(const fs::path& path) const;
};

// It follows no link, and looks at a bounded number of entries, those nearest the root first.
[[nodiscard]] Survey survey_of(const fs::path& root);

}  // namespace agents::project
