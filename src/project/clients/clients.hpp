#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/diagnosis.hpp"
#include "agents/result.hpp"

// The settings through which a coding agent's program, its client, calls us.
namespace agents::project {

struct ClientSetup {
  std::filesystem::path root;
  std::string name;                    // The project's namespace.
  bool mcp = false;                    // Registers the MCP server too.
  std::vector<std::string> variables;  // Those that the MCP server needs passed on.
};

struct FileEdit {
  std::filesystem::path path;
  std::optional<std::string> text;  // Nothing: remove the file.
  std::string purpose;
};

struct ClientPlan {
  std::vector<FileEdit> edits;  // Only those that change something.
  std::vector<std::string> steps_for_person;
};

[[nodiscard]] std::vector<std::string> client_names();
// Those that are on PATH, or have settings in the project.
[[nodiscard]] std::vector<std::string> find_clients(const std::filesystem::path& root);

// Neither changes anything. Both refuse a file that they cannot parse. No two clients share one.
[[nodiscard]] Result<ClientPlan> plan_install(std::string_view client, const ClientSetup& setup);
// What is in the user's own settings serves every project, and goes with the last of them.
[[nodiscard]] Result<ClientPlan> plan_removal(std::string_view client, const ClientSetup& setup,
                                              bool is_last_project);
// A file keeps its mode, and a link stays a link.
[[nodiscard]] Result<void> apply_edits(const std::vector<FileEdit>& edits);

// Whether the client's hooks are missing, changed or switched off.
[[nodiscard]] std::vector<Finding> check_hooks(std::string_view client,
                                               const std::filesystem::path& root);

}  // namespace agents::project
