#include "cli/commands/commands.hpp"

#include <algorithm>

namespace agents::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto group : {init_commands,
                           checkpoint_commands,
                           diff_commands,
                           run_commands,
                           step_commands,
                           blame_commands,
                           rollback_commands,
                           export_commands,
                           sandbox_commands,
                           sandbox_exec_commands,
                           sandbox_diff_commands,
                           hook_commands,
                           ui_commands,
                           mcp_commands,
                           status_commands,
                           doctor_commands,
                           upkeep_commands,
                           remote_commands,
                           resource_add_commands,
                           resource_registry_commands,
                           resource_content_commands,
                           resource_diff_commands,
                           resource_sql_commands,
                           type_commands}) {
    std::ranges::move(group(), std::back_inserter(commands));
  }
  return commands;
}

std::vector<Option> common_options() {
  return {{"json", "", "Print the result as one JSON object"},
          {"lock-timeout", "S", "Seconds to wait for another program's lock (default 5)"},
          {"help", "", "Show help", 'h'}};
}

}  // namespace agents::cli
