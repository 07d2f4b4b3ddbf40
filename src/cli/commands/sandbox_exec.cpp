#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/foreground.hpp"
#include "cli/invocation.hpp"

namespace agents::cli {
namespace {

Result<SandboxInfo> sandbox_named(const Workspace& workspace, const std::string& name) {
  for (SandboxInfo& sandbox : TRY(workspace.list_sandboxes())) {
    if (sandbox.name == name || sandbox.name == "sandbox/" + name) return std::move(sandbox);
  }
  return fail(ErrorCode::kNotFound, "the sandbox " + quote(name) + " has just been removed");
}

Result<ExitStatus> run_in_sandbox(Invocation& call) {
  const std::vector<std::string>& operands = call.arguments.operands;
  if (operands.size() != call.arguments.after_dashes + 1) {
    return fail(ErrorCode::kUsage, "give one sandbox, then --, then the command");
  }
  std::map<std::string, std::string> variables = TRY(call.workspace.sandbox_variables(operands[0]));
  const SandboxInfo sandbox = TRY(sandbox_named(call.workspace, operands[0]));
  for (const std::string& name : call.arguments.values("variable"))
    variables[name] = sandbox.address;
  // The command would work on the original, while the user takes it for a trial.
  if (variables.empty()) {
    return fail(
        ErrorCode::kUnsupported, "the command was not run",
        "no variable of the environment or the env file leads to " + quote(sandbox.original),
        "name the one that the command reads with --variable NAME");
  }
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment now.
    if (::setenv(name.c_str(), value.c_str(), 1) != 0) return cannot("set the variable", name);
    names.push_back("$" + name);
  }
  if (variables.contains("PWD") && ::chdir(sandbox.address.c_str()) != 0) {
    return cannot("enter", sandbox.address);
  }
  call.console.say("Leading to " + sandbox.name + ": " + join(names, ", "));
  const Ending ending = execute(call.console, {operands.begin() + 1, operands.end()});
  const std::string message = "To see what it changed: agents sandbox diff " + sandbox.name;
  if (!call.console.json()) {
    call.console.say(message);
  } else {
    const auto write_members = [&](JsonWriter& json) {
      json.key("exit_status").number(static_cast<std::uint64_t>(ending.status));
      json.key("variables").array(variables, [](JsonWriter& out, const auto& variable) {
        out.text(variable.first);
      });
    };
    call.console.print_json(message, write_members, ending.status == 0);
  }
  return static_cast<ExitStatus>(ending.status);
}

}  // namespace

std::vector<Command> sandbox_exec_commands() {
  return {
      {.name = "sandbox exec",
       .operands = "SANDBOX -- COMMAND...",
       .summary = "Run a command with its connection variables pointing at a sandbox",
       .details =
           "It sets each variable that leads to the original, in the environment or its env\n"
           "file. For a folder, the command starts in the clone. It exits with the command's "
           "status.",
       .examples = {"agents sandbox exec try -- python manage.py migrate"},
       .options = {{"variable", "NAME", "Also set this one, to the clone's address", '\0', true}},
       .run = run_in_sandbox}};
}

}  // namespace agents::cli
