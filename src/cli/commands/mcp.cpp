#include "base/os/heap.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "mcp/server.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> serve(Invocation& call) {
  if (call.arguments.has("read-only") && call.arguments.has("sandbox")) {
    return fail(ErrorCode::kUsage, "give either --read-only or --sandbox");
  }
  mcp::ServerOptions options{.selectors = TRY(required_selectors(call)),
                             .session = inherited_session(),
                             .allow_remote_rollback = call.arguments.has("allow-remote-rollback"),
                             .tell_person = std::bind_front(&Console::say, &call.console)};
  options.timeout = TRY(call.arguments.duration("timeout", true)).value_or(options.timeout);
  options.max_page_bytes = TRY(call.arguments.count("max-page")).value_or(0);
  if (call.arguments.has("read-only")) options.mode = mcp::Mode::kReadOnly;
  if (call.arguments.has("sandbox")) options.mode = mcp::Mode::kSandbox;
  if (call.console.is_interactive()) {
    call.console.say("An MCP client starts this command. It now waits for one; end with Ctrl-D.");
  }
  keep_freed_memory();
  TRY(mcp::serve_stdio(call.workspace, std::move(options), call.context.stop_token()));
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> mcp_commands() {
  return {
      {.name = "mcp",
       .operands = "[SELECTOR]...",
       .summary = "Serve resources to an AI agent over the Model Context Protocol",
       .details =
           "It speaks on standard input and output. The client reaches only the selected\n"
           "resources, and each of its changes is a step. The steps of one run make a session.",
       .examples = {"agents mcp shop", "agents mcp shop/db --sandbox"},
       .options = {{"read-only", "", "Hide and refuse the tools that write"},
                   {"sandbox", "", "Send all changes to sandboxes, for you to commit"},
                   {"timeout", "S", "Stop a statement after S seconds (default 120; 0 for never)"},
                   {"max-page", "BYTES",
                    "Let max_rows raise a page from 16 kB to this, for a program"},
                   {"allow-remote-rollback", "",
                    "Let the client roll back or revert a server on another machine"}},
       .run = serve}};
}

}  // namespace agents::cli
