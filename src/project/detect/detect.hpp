#pragma once

#include <string>
#include <vector>

#include "base/os/file.hpp"
#include "project/file/project_file.hpp"

namespace agents::project {

struct Detection {
  std::vector<ResourceEntry> resources;  // The project's folder, and then its databases.
  std::vector<std::string> notes;        // On what it saw and could not use.
};

// It only reads files: it runs nothing, and connects to nothing.
[[nodiscard]] Detection detect_resources(const fs::path& root);

// The word with whatever cannot be in a resource's or a project's name taken out.
[[nodiscard]] std::string name_like(std::string_view word, std::string_view otherwise);

}  // namespace agents::project
