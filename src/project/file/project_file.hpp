#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/project_record.hpp"
#include "agents/resource.hpp"
#include "agents/types.hpp"

// agents.yaml. docs/reference/agents.schema.json describes the same keys.
namespace agents::project {

inline constexpr const char* kProjectFile = "agents.yaml";

// A resource as the file has it. Its paths start at the project's root.
struct ResourceEntry {
  std::string name;  // Without a namespace.
  std::string type;
  FieldValues fields;
  std::string from;  // "FILE:ENTRY": the Compose service or Rails database with its other fields.
  std::string env_file;
  bool read_only = false;
  std::vector<std::string> excludes;
  std::vector<std::string> volatiles;
  std::vector<std::string> hidden;
  Guard guard;
  std::string origin;  // Where it was detected. It is written as a comment, and never read.

  bool operator==(const ResourceEntry&) const = default;
};

struct ProjectFile {
  std::string name;  // Empty if it has none.
  std::vector<ResourceEntry> resources;
  std::uint64_t max_size = ProjectRecord::kDefaultMaxSize;

  bool operator==(const ProjectFile&) const = default;
};

// The nearest folder at or above one of these, which are absolute, with an agents.yaml of ours:
// other tools use that name too.
[[nodiscard]] std::optional<std::filesystem::path> described_root(
    const std::vector<std::filesystem::path>& folders);

// Its bytes, or nothing if the project has none.
Result<std::optional<std::string>> read_project_file(const std::filesystem::path& root);

// An error has the line and the likely fix.
Result<ProjectFile> parse_project_file(std::string_view bytes, const TypeRegistryMap& types);

// A first file for these resources, with comments and the usual guard.
[[nodiscard]] std::string first_project_file(std::string_view name,
                                             const std::vector<ResourceEntry>& resources);

// Whether it can be a project's namespace.
Result<void> check_project_name(std::string_view name);

}  // namespace agents::project
