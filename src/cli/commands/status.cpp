#include "output/status.hpp"

#include "agents/project_status.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> show_status(Invocation& call) {
  const Status status =
      TRY(project_status(call.workspace, ".", call.arguments.operand(0), call.context));
  call.console.present(output::status_headline(status),
                       output::render_status(status, call.console.style()),
                       [&](JsonWriter& json) { output::write_status(json, status); });
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> status_commands() {
  return {{.name = "status",
           .operands = "[SELECTOR]",
           .summary = "Show what is guarded, what has changed, and what needs attention",
           .details =
               "Inside a project it shows that project, and elsewhere everything. It records "
               "nothing.",
           .examples = {"agents status", "agents status shop --json"},
           .run = show_status}};
}

}  // namespace agents::cli
