#pragma once

#include <vector>

#include "cli/command.hpp"

// Each file of this folder describes a few related commands.
namespace agents::cli {

[[nodiscard]] std::vector<Command> blame_commands();
[[nodiscard]] std::vector<Command> checkpoint_commands();
[[nodiscard]] std::vector<Command> diff_commands();
[[nodiscard]] std::vector<Command> status_commands();
[[nodiscard]] std::vector<Command> doctor_commands();
[[nodiscard]] std::vector<Command> export_commands();
[[nodiscard]] std::vector<Command> hook_commands();
[[nodiscard]] std::vector<Command> init_commands();
[[nodiscard]] std::vector<Command> rollback_commands();
[[nodiscard]] std::vector<Command> mcp_commands();
[[nodiscard]] std::vector<Command> remote_commands();
[[nodiscard]] std::vector<Command> resource_add_commands();
[[nodiscard]] std::vector<Command> resource_registry_commands();
[[nodiscard]] std::vector<Command> resource_content_commands();
[[nodiscard]] std::vector<Command> resource_diff_commands();
[[nodiscard]] std::vector<Command> resource_sql_commands();
[[nodiscard]] std::vector<Command> run_commands();
[[nodiscard]] std::vector<Command> sandbox_commands();
[[nodiscard]] std::vector<Command> sandbox_diff_commands();
[[nodiscard]] std::vector<Command> sandbox_exec_commands();
[[nodiscard]] std::vector<Command> step_commands();
[[nodiscard]] std::vector<Command> type_commands();
[[nodiscard]] std::vector<Command> ui_commands();
[[nodiscard]] std::vector<Command> upkeep_commands();

}  // namespace agents::cli
