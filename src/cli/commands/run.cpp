#include <fmt/core.h>

#include <algorithm>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/foreground.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "output/changes.hpp"
#include "output/verdicts.hpp"

namespace agents::cli {
namespace {

constexpr std::size_t kSummaryLines = 30;

// What there is to tell once the command has ended.
struct Aftermath {
  std::string checkpoint_id;
  std::string step_id;
  Ending ending;
  std::optional<ChangeSet> changes;  // Nothing if they could not be worked out.
  std::optional<RollbackResult> rollback;
  Verdict verdict;
  std::vector<std::string> warnings;

  bool may_have_changed() const { return !changes || !changes->empty() || !changes->notes.empty(); }
};

std::string command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

Result<StartedRun> begin(Invocation& call, const std::vector<std::string>& selectors,
                         const std::vector<std::string>& words) {
  // The arguments may hold a password. Only `command` is masked.
  RunOptions options{.description = fs::path(words.front()).filename(),
                     .may_roll_back = call.arguments.has("rollback-on-failure"),
                     .allow_remote = call.arguments.has("yes"),
                     .command = command_line(words)};
  auto started = call.workspace.begin_run(selectors, options, call.context);
  if (started || started.error().code != ErrorCode::kConfirmationRequired ||
      !call.console.is_interactive()) {
    return started;
  }
  call.console.warn(started.error().cause);
  options.allow_remote = call.console.confirm("Roll it back if the command fails?");
  if (!options.allow_remote) return fail(ErrorCode::kCancelled, "the command was not run");
  return call.workspace.begin_run(selectors, options, call.context);
}

std::string describe(const Ending& ending) {
  if (ending.signal != 0) {
    const char* name = ::sigabbrev_np(ending.signal);
    return name == nullptr ? fmt::format("The command was ended by signal {}", ending.signal)
                           : fmt::format("The command was ended by SIG{}", name);
  }
  if (ending.status == 0) return "The command succeeded";
  return fmt::format("The command failed with status {}", ending.status);
}

void show_summary(Console& console, const Aftermath& run) {
  if (!run.changes || !run.may_have_changed()) return;
  const Style style = console.message_style();
  const std::string text = output::render_changes(*run.changes, output::Detail::kNames, style);
  const std::vector<std::string_view> lines = split(text, '\n');
  std::string shown = "\n" + style.paint(Colour::kBold, "What the command changed") + "\n";
  for (std::size_t i = 0; i + 1 < lines.size() && i < kSummaryLines; ++i) {
    shown.append(lines[i]).push_back('\n');
  }
  if (lines.size() > kSummaryLines + 1) {
    shown += "  … and " + count_of(lines.size() - 1 - kSummaryLines, "more line") + "\n";
  }
  console.show(shown + "\n");
}

std::string outcome_of(const Aftermath& run) {
  if (run.rollback) {
    return fmt::format(
        "{0}, so its changes were rolled back. To see them: agents diff {1} {2}; to bring them "
        "back: agents rollback {2}",
        describe(run.ending), run.checkpoint_id, run.rollback->replaced_checkpoint_id);
  }
  if (!run.verdict.breaches.empty()) {
    return describe(run.ending) + ". " + output::verdict_in_a_line(run.verdict);
  }
  if (!run.may_have_changed()) return describe(run.ending) + ", and changed nothing.";
  if (run.changes && run.changes->notes.empty()) {
    return fmt::format(
        "{0}. To see its changes: agents show {1}; to take them back: agents revert {1}",
        describe(run.ending), run.step_id);
  }
  return fmt::format(
      "{0}. It is step {1}. To see its changes: agents diff {2}; to take them back: agents "
      "rollback {2}",
      describe(run.ending), run.step_id, run.checkpoint_id);
}

void write_aftermath(JsonWriter& json, const Aftermath& run) {
  json.key("exit_status").number(static_cast<std::uint64_t>(run.ending.status));
  json.key("checkpoint_id").text(run.checkpoint_id).key("step_id").text(run.step_id);
  json.key("rolled_back").boolean(run.rollback.has_value());
  json.key("replaced_checkpoint_id");
  json.text_or_null(run.rollback ? run.rollback->replaced_checkpoint_id : "");
  if (run.changes) output::write_members(json, *run.changes);
  output::write_verdict(json.key("verdict"), run.verdict);
  json.key("warnings").texts(run.warnings);
}

// Keeps a failure as a warning, since the exit status is the command's.
template <class T>
std::optional<T> or_complain(Result<T> result, Console& console, Aftermath& run) {
  if (result) return std::move(*result);
  console.complain(result.error());
  run.warnings.push_back(result.error().message + ": " + result.error().cause);
  return std::nullopt;
}

Result<ExitStatus> guard(Invocation& call) {
  Console& console = call.console;
  const std::vector<std::string>& operands = call.arguments.operands;
  const auto dashes = operands.end() - static_cast<std::ptrdiff_t>(call.arguments.after_dashes);
  const std::vector<std::string> selectors =
      TRY(required_selectors(call, call.arguments.after_dashes));
  const std::vector<std::string> words(dashes, operands.end());
  const StartedRun started = TRY(begin(call, selectors, words));
  TRY(call.context.check());
  Aftermath after{.checkpoint_id = started.before.checkpoint_id,
                  .step_id = started.step_id,
                  .warnings = started.before.warnings};
  for (const std::string& warning : after.warnings) console.warn(warning);
  console.say(fmt::format("Checkpointed {} as {}.", join(started.before.resources, ", "),
                          after.checkpoint_id));
  after.ending = execute(console, words);

  // The Ctrl-C that ended the command may have an echo, which must not stop what follows.
  const Context context({}, console.progress());
  const DiffLimits limits = console.json() ? DiffLimits() : DiffLimits{0, 0};
  after.changes = or_complain(call.workspace.finish_run(started, limits, context), console, after);
  if (!console.json()) show_summary(console, after);
  if (after.ending.status != 0 && call.arguments.has("rollback-on-failure") &&
      after.may_have_changed()) {
    after.rollback =
        or_complain(call.workspace.rollback(after.checkpoint_id, {.allow_remote = true}, context),
                    console, after);
  }
  if (!after.rollback && after.may_have_changed()) {
    after.verdict =
        or_complain(call.workspace.enforce_guards(after.step_id, context), console, after)
            .value_or(Verdict());
  }
  // What was taken back has not succeeded.
  const int status = std::max(after.ending.status, after.verdict.reverted_by.empty() ? 0 : 1);
  for (const std::string& warning : after.rollback.value_or(RollbackResult()).warnings) {
    if (std::ranges::count(after.warnings, warning) > 0) continue;
    console.warn(after.warnings.emplace_back(warning));
  }
  const std::string outcome = outcome_of(after);
  if (console.json()) {
    console.print_json(
        outcome, [&](JsonWriter& json) { write_aftermath(json, after); }, status == 0);
  } else {
    console.say(outcome);
  }
  return static_cast<ExitStatus>(status);
}

Result<ExitStatus> run(Invocation& call) {
  const std::string session = TRY(session_of(call.arguments));
  if (session.empty()) return guard(call);
  const Workspace workspace = call.workspace.in_session(session);
  Invocation in_session{call.arguments, call.console, workspace, call.context};
  return guard(in_session);
}

}  // namespace

std::vector<Command> run_commands() {
  return {
      {.name = "run",
       .operands = "[SELECTOR]... -- COMMAND...",
       .summary = "Checkpoint, run a command, and show what it changed",
       .details =
           "It exits with the command's status. All that changes while it runs is one step, which\n"
           "`revert` takes back. With --json, the command's output goes to standard error.",
       .examples = {"agents run shop -- ./migrate.sh",
                    "agents run shop/db --rollback-on-failure -- make seed"},
       .options = {{"rollback-on-failure", "", "Roll back if it fails or a signal ends it"},
                   {"session", "ID",
                    "The session that the step belongs to (default: $AGENTS_SESSION)"},
                   {"yes", "", "Agree to that rollback on a server on another machine", 'y'}},
       .run = run}};
}

}  // namespace agents::cli
