#pragma once

#include <string>
#include <vector>

#include "project/clients/settings_file.hpp"

// Codex's config.toml, which is edited as text so that every other byte stays.
namespace agents::project {

// False if another server has our name.
Result<bool> add_codex_server(const fs::path& path, std::vector<std::string> variables,
                              ClientPlan& plan);
Result<void> remove_codex_server(const fs::path& path, ClientPlan& plan);

// What the file says about running hooks at all, if anything.
[[nodiscard]] std::optional<bool> codex_runs_hooks(const fs::path& path);

}  // namespace agents::project
