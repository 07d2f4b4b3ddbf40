#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/workspace.hpp"
#include "base/os/file.hpp"
#include "project/file/project_file.hpp"

// Which folder a project is, and which namespace it gets.
namespace agents::project {

// The nearest folder upwards that is a project or a repository. Failing that, the nearest with a
// file such as package.json, or the folder itself. Never the home folder, or one above it.
Result<fs::path> find_root(const fs::path& folder, const std::vector<ProjectRecord>& projects);

// The name for a file that has none.
[[nodiscard]] std::string name_of_folder(const fs::path& root);

struct Identity {
  std::string name;
  std::optional<ProjectRecord> previous;   // This folder's.
  std::optional<ProjectRecord> abandoned;  // One that had the name, and whose folder is gone.
  std::vector<std::string> notes;
};

// `chosen` is the person's own choice, or empty. Only that takes over resources added by hand.
Result<Identity> identify(const Workspace& workspace, const fs::path& root, const ProjectFile& file,
                          const std::string& chosen);

// Without resources if it can no longer be read.
[[nodiscard]] ProjectFile applied_file(const ProjectRecord& project, const TypeRegistryMap& types);

}  // namespace agents::project
