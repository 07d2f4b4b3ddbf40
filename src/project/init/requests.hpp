#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/resource.hpp"
#include "agents/types.hpp"
#include "base/os/file.hpp"
#include "project/file/project_file.hpp"

// From an entry of agents.yaml to what is registered on this machine.
namespace agents::project {

struct Wanted {
  ResourceRequest request;  // It may hold a password: never print it.
  std::vector<std::string> uses;
  std::vector<std::string> variables;  // Those that its fields refer to.
  // What it does that needs trust, each as the rest of a sentence: "reaches '/etc'".
  std::vector<std::string> risks;
};

// Whether the type neither runs a program nor hides which machine it connects to.
[[nodiscard]] bool is_plain_type(const std::string& type, const TypeRegistryMap& types);

// Where the entry's env file really is, if that is outside the project.
[[nodiscard]] std::optional<fs::path> env_file_outside(const fs::path& root,
                                                       const ResourceEntry& entry);

// It reads the env file and the file that `from` names, and no other.
Result<Wanted> wanted_for(const fs::path& root, const std::string& project,
                          const ResourceEntry& entry, const TypeRegistryMap& types);

}  // namespace agents::project
