#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "output/times.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> export_state(Invocation& call) {
  const Arguments& arguments = call.arguments;
  for (const char* option : {"resource", "to"}) {
    if (!arguments.value(option).empty()) continue;
    return fail(ErrorCode::kUsage, fmt::format("--{} is required", option));
  }
  const ExportResult result = TRY(
      call.workspace.export_to(arguments.value("resource"), arguments.operand(0),
                               arguments.value("to"), {arguments.has("overwrite")}, call.context));
  const Moment& moment = result.moment;
  call.console.conclude(
      fmt::format("Exported {} as of checkpoint {} ({}) to {}.", result.resource,
                  moment.checkpoint_id, output::local_time(moment.created), result.path.native()),
      result.warnings, [&](JsonWriter& json) {
        json.key("resource").text(result.resource).exact_text("path", result.path.native());
        json.key("checkpoint_id").text(moment.checkpoint_id);
        json.key("created").text(output::utc_time(moment.created));
      });
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> export_commands() {
  return {{.name = "export",
           .operands = "WHEN",
           .summary = "Write an earlier state as a folder, a database file or an SQL script",
           .details =
               "WHEN is a checkpoint, a step (the state before it), a time or an age. It needs\n"
               "neither the resource nor its server.",
           .examples = {"agents export 2h --resource shop/db --to shop.sql",
                        "agents export 4be1c0 --resource shop/src --to old-src"},
           .options = {{"resource", "NAME", "The resource to export"},
                       {"to", "PATH", "A new file, or a new or empty folder"},
                       {"overwrite", "", "Replace the file at that path"}},
           .run = export_state}};
}

}  // namespace agents::cli
