#include "hooks/hook.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/invocation.hpp"
#include "project/clients/clients.hpp"

namespace agents::cli {
namespace {

// It stops just past the limit, and an event that cannot be read ends early: both are refused.
std::string read_event() {
  const File input(::dup(STDIN_FILENO), "standard input");
  std::string text;
  std::array<char, 65536> buffer{};
  while (text.size() <= hooks::kMostEventBytes) {
    const std::size_t size = input.read(buffer).value_or(0);
    if (size == 0) break;
    text.append(buffer.data(), size);
  }
  return text;
}

Result<ExitStatus> answer_hook(const Arguments& arguments, Console& console,
                               WorkspaceOptions workspace) {
  hooks::HookOptions options{
      .client = TRY(project::client_named(arguments.operand(0))),
      .level = arguments.has("user") ? hooks::HookLevel::kUser : hooks::HookLevel::kProject,
      .workspace = std::move(workspace)};
  options.timeout = TRY(arguments.duration("timeout", true)).value_or(options.timeout);
  if (::isatty(STDIN_FILENO) != 0) {
    return fail(ErrorCode::kUsage, "there is no event on standard input",
                "a coding agent's client runs this command", "to set that up, run: agents init");
  }
  const std::string event = read_event();
  const hooks::Reply reply = hooks::answer_event(event, options, stop_on_interrupt());
  console.print(reply.out);
  console.flush();
  if (!reply.err.empty()) console.show(reply.err);
  // Without destructors, since work that has run out of time may still be going on.
  std::_Exit(reply.status);
}

}  // namespace

std::vector<Command> hook_commands() {
  return {
      {.name = "hook",
       .operands = "CLIENT",
       .summary = "Make steps of what a coding agent does; `agents init` installs it",
       .details =
           "The client passes its event on standard input, and gets a reply in its own format,\n"
           "with or without --json. If no checkpoint can be taken, the status is 2 and the\n"
           "tool is blocked. CLIENT: " +
           join(project::client_names(), ", ") + ".",
       .examples = {"agents hook claude < event.json"},
       .options = {{"user", "", "The hook is in the user's settings: do nothing outside a project"},
                   {"timeout", "S", "Give up after S seconds (default 540)"}},
       .run_without_workspace = answer_hook}};
}

}  // namespace agents::cli
