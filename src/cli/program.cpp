#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/redaction.hpp"
#include "base/text.hpp"
#include "cli/completion.hpp"
#include "cli/help.hpp"
#include "cli/interrupts.hpp"
#include "cli/invocation.hpp"
#include "cli/man_page.hpp"
#include "cli/parser.hpp"
#include "cli/project_names.hpp"
#include "cli/reference.hpp"
#include "cli/shared_options.hpp"
#include "project/upkeep.hpp"

namespace agents::cli {
namespace {

using Words = std::vector<std::string>;

// Removes the first word that is no option, and returns it. Common options may come before it.
std::string take_name(Words& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->starts_with('-')) continue;
    if (word != words.begin() && word[-1] == "--lock-timeout") continue;
    std::string name = std::move(*word);
    words.erase(word);
    return name;
  }
  return {};
}

bool is_group(const std::vector<Command>& commands, const std::string& name) {
  return std::ranges::any_of(commands,
                             [&](const auto& each) { return each.name.starts_with(name + " "); });
}

Failure unknown_command(const std::vector<Command>& commands, const std::string& name) {
  Words candidates;
  std::string meant = name;
  for (const Command& command : commands) {
    const auto parts = split(command.name, ' ');
    if (meant == name && parts.back() == name) meant = command.name;  // Its group was left out.
    candidates.push_back(command.name);
    candidates.emplace_back(parts.front());
  }
  return fail(ErrorCode::kUsage, "unknown command " + quote_masked(name), {},
              did_you_mean(meant, candidates, "see: agents --help"));
}

Result<ExitStatus> show_text(Console& console, const std::string& text) {
  console.present(text, text);
  return ExitStatus::kDone;
}

Result<ExitStatus> run_without_command(const std::vector<Command>& commands,
                                       const std::string& group, const Words& words,
                                       Console& console) {
  std::vector<Option> options = common_options();
  options.push_back({.name = "version", .letter = 'V'});
  const Arguments arguments = TRY(parse_arguments(words, options));
  if (arguments.has("version")) return show_text(console, "agents " AGENTS_VERSION "\n");
  if (arguments.has("help")) return show_text(console, overview(commands, group, console.style()));
  console.show(overview(commands, group, console.message_style()) + "\n");
  return fail(ErrorCode::kUsage, "no command was given", {}, "choose one of those above");
}

void warn_of_unfinished_rollbacks(const Workspace& workspace, Console& console) {
  // If the catalog cannot be read, the command itself says so.
  for (const UnfinishedRollback& rollback :
       workspace.unfinished_rollbacks().value_or(std::vector<UnfinishedRollback>())) {
    console.warn(fmt::format(
        "a rollback of {} is unfinished: finish it with `{}`, or go back with `agents rollback {}`",
        join(rollback.resources, ", "), rollback.finish_command, rollback.replaced_checkpoint_id));
  }
}

bool adds_history(const Command& command) {
  const Words names = {"checkpoint",      "run",           "rollback",
                       "revert",          "undo",          "resource write",
                       "resource delete", "sandbox commit"};
  return std::ranges::count(names, command.name) > 0;
}

Result<ExitStatus> run_command(const Command& command, const Words& words, Console& console) {
  std::vector<Option> options = command.options;
  std::ranges::move(common_options(), std::back_inserter(options));
  if (command.field_options != nullptr) {
    std::ranges::move(TRY(command.field_options("")), std::back_inserter(options));
  }
  const Arguments arguments = TRY(parse_arguments(words, options));
  if (arguments.has("help")) {
    const bool of_a_type = command.field_options != nullptr && !arguments.operands.empty();
    const auto fields =
        of_a_type ? TRY(command.field_options(arguments.operand(0))) : std::vector<Option>();
    return show_text(console, command_help(command, fields, console.style()));
  }
  TRY(check_operands(command, arguments));

  WorkspaceOptions settings;
  settings.lock_timeout =
      TRY(arguments.duration("lock-timeout", true)).value_or(settings.lock_timeout);
  settings.mend_format = arguments.has("repair");
  if (command.run_without_workspace != nullptr) {
    return command.run_without_workspace(arguments, console, std::move(settings));
  }
  const Workspace workspace =
      TRY(Workspace::open(std::move(settings))).in_session(inherited_session());
  if (command.name != "status") warn_of_unfinished_rollbacks(workspace, console);
  const Arguments named = with_project_names(command, arguments, workspace);
  Invocation invocation{named, console, workspace, {stop_on_interrupt(), console.progress()}};
  auto status = command.run(invocation);
  if (adds_history(command) && !arguments.has("dry-run")) project::thin_in_background(workspace);
  return status;
}

// What the shells and the build ask for. Help lists none of it.
std::optional<std::string> answer_a_tool(const std::vector<Command>& commands, const Words& words) {
  if (words.empty()) return std::nullopt;
  if (words.front() == "__complete") return complete(commands, {words.begin() + 1, words.end()});
  if (words.front() == "__man-page") return man_page(commands, AGENTS_VERSION);
  if (words.front() == "__reference") return markdown_reference(commands);
  return std::nullopt;
}

Result<ExitStatus> dispatch(Words words, Console& console) {
  if (words.size() == 1 && words.front() == project::kUpkeepCommand) {
    project::do_upkeep(TRY(Workspace::open()));
    return ExitStatus::kDone;
  }
  const std::vector<Command> commands = all_commands();
  if (const auto text = answer_a_tool(commands, words)) {
    console.print(*text);
    return ExitStatus::kDone;
  }
  std::string name = take_name(words);
  if (name == "help") {
    name = take_name(words);
    words.insert(words.begin(), "--help");
  }
  if (is_group(commands, name)) name = trim(name + " " + take_name(words));
  if (name.empty() || is_group(commands, name)) {
    return run_without_command(commands, name, words, console);
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) return unknown_command(commands, name);
  auto status = run_command(*command, words, console);
  if (!status && status.error().code == ErrorCode::kUsage && status.error().hint.empty()) {
    status.error().hint =
        fmt::format("usage: {}; see: agents {} --help", usage_line(*command), name);
  }
  return status;
}

}  // namespace

ExitStatus run_program(std::vector<std::string> words) {
  Console console;
  // Known before parsing, so that a usage error is JSON too.
  const auto end_of_options = std::ranges::find(words, "--");
  if (std::find(words.begin(), end_of_options, "--json") != end_of_options) console.use_json();

  const auto status = without_exceptions([&]() -> Result<ExitStatus> {
    const ExitStatus finished = TRY(dispatch(std::move(words), console));
    console.flush();
    return console.status().map([&] { return finished; });
  });
  if (status) return *status;
  console.report(status.error());
  console.flush();
  const ErrorCode code = status.error().code;
  return code == ErrorCode::kUsage || code == ErrorCode::kAmbiguous ? ExitStatus::kWrongUsage
                                                                    : ExitStatus::kFailed;
}

}  // namespace agents::cli
