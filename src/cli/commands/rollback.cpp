#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "output/changes.hpp"

namespace agents::cli {
namespace {

// A rollback or an undo, to be previewed or run.
using Attempt =
    std::function<Result<RollbackResult>(bool dry_run, bool agreed, const DiffLimits& limits)>;

std::string title_of(const RollbackResult& preview) {
  return preview.undone.empty()
             ? fmt::format("Rolling back to {} would make these changes", preview.checkpoint_id)
             : fmt::format("Undoing the last {} would make these changes", preview.undone);
}

Result<ExitStatus> show_preview(Console& console, const Attempt& attempt, output::Detail detail) {
  const RollbackResult result =
      TRY(attempt(true, false, detail == output::Detail::kFull ? DiffLimits() : DiffLimits{0, 0}));
  if (!console.json()) {
    console.print(console.style().paint(Colour::kBold, title_of(result)) + "\n");
    console.print(output::render_changes(result.preview, detail, console.style()));
  }
  console.conclude(
      "This was a dry run; nothing was changed.", result.warnings, [&](JsonWriter& json) {
        json.key("dry_run").boolean(true).key("checkpoint_id").text(result.checkpoint_id);
        output::write_members(json, result.preview);
      });
  return ExitStatus::kDone;
}

Result<void> ask(Console& console, const Attempt& attempt) {
  const RollbackResult result = TRY(attempt(true, false, {0, 0}));
  console.show(
      console.message_style().paint(Colour::kBold, title_of(result)) + "\n" +
      output::render_changes(result.preview, output::Detail::kNames, console.message_style()) +
      "\n");
  for (const std::string& warning : result.warnings) console.warn(warning);
  if (console.confirm("Go ahead? The present state is saved first.")) return {};
  return fail(ErrorCode::kCancelled, "nothing was changed");
}

std::string outcome_of(const RollbackResult& result, bool skips_damage) {
  std::string text;
  if (skips_damage && !result.warnings.empty()) {
    text = fmt::format("Restored what is intact of {}; see the warnings for the rest.",
                       result.checkpoint_id);
  } else if (!result.undone.empty()) {
    text = fmt::format("Undid the last {}.", result.undone);
  } else if (result.restored.empty()) {
    text = fmt::format("There was nothing to roll back to {}.", result.checkpoint_id);
  } else {
    text = fmt::format("Rolled back {} to {}.", join(result.restored, ", "), result.checkpoint_id);
  }
  return text + " To reverse this: agents rollback " + result.replaced_checkpoint_id;
}

Result<ExitStatus> restore(Invocation& call, const Attempt& attempt) {
  const bool brief = call.arguments.has("stat");
  if (call.arguments.has("dry-run")) {
    return show_preview(call.console, attempt,
                        brief ? output::Detail::kNames : output::Detail::kFull);
  }
  if (brief) return fail(ErrorCode::kUsage, "--stat goes with --dry-run");
  const bool asks = !call.arguments.has("yes") && call.console.is_interactive();
  if (asks) TRY(ask(call.console, attempt));
  const RollbackResult result = TRY(attempt(false, asks || call.arguments.has("yes"), {}));
  const std::string outcome = outcome_of(result, call.arguments.has("skip-damaged"));
  call.console.conclude(outcome, result.warnings, [&](JsonWriter& json) {
    json.key("dry_run").boolean(false).key("checkpoint_id").text(result.checkpoint_id);
    json.key("replaced_checkpoint_id").text(result.replaced_checkpoint_id);
    json.key("restored").texts(result.restored).key("unchanged").texts(result.unchanged);
    json.key("undone").text_or_null(result.undone);
  });
  if (!call.console.json()) call.console.print(result.replaced_checkpoint_id + "\n");
  return ExitStatus::kDone;
}

Result<ExitStatus> rollback(Invocation& call) {
  return restore(call, [&](bool dry_run, bool agreed, const DiffLimits& limits) {
    const RollbackOptions options{.resources = call.arguments.values("resource"),
                                  .dry_run = dry_run,
                                  .keep_git = call.arguments.has("keep-git"),
                                  .to_new_location = call.arguments.has("to-new-location"),
                                  .allow_remote = agreed,
                                  .limits = limits,
                                  .exact_git = call.arguments.has("exact-git"),
                                  .skip_damaged = call.arguments.has("skip-damaged"),
                                  .skip_unrestorable = call.arguments.has("skip-unrestorable")};
    return call.workspace.rollback(call.arguments.operand(0), options, call.context);
  });
}

Result<ExitStatus> undo(Invocation& call) {
  return restore(call, [&](bool dry_run, bool agreed, const DiffLimits& limits) {
    return call.workspace.undo(call.arguments.operand(0), {dry_run, agreed, limits}, call.context);
  });
}

}  // namespace

std::vector<Command> rollback_commands() {
  const Option dry_run = {"dry-run", "",
                          "Show what would change, or why it would fail; change nothing"};
  const Option stat = {"stat", "", "With --dry-run: only what would change, with counts"};
  const Option yes = {"yes", "", "Do not ask; needed in a script for a server on another machine",
                      'y'};
  return {
      {.name = "rollback",
       .operands = "CHECKPOINT",
       .summary = "Return resources to a checkpoint",
       .details = "It first checkpoints the present state, and prints that id. It takes back every "
                  "program's\n"
                  "changes, so look at the diff first.",
       .examples = {"agents rollback 7f3a9c --dry-run",
                    "agents rollback 7f3a9c --resource shop/db"},
       .options = {{"resource", "NAME", "Only this resource", '\0', true},
                   dry_run,
                   stat,
                   {"keep-git", "", "Leave every .git folder as it is"},
                   {"exact-git", "", "Also remove later branches, stashes, commits and settings"},
                   {"skip-damaged", "",
                    "Leave files whose stored copy is damaged; restore the rest"},
                   {"skip-unrestorable", "",
                    "Leave objects that the login cannot bring back; restore the rest"},
                   {"to-new-location", "", "Restore even where a resource now points elsewhere"},
                   yes},
       .run = rollback},
      {.name = "undo",
       .operands = "SELECTOR",
       .summary = "Take back the last write, delete, run, commit or rollback",
       .details =
           "Each undo goes one step further back. It refuses if the resources have changed since.",
       .examples = {"agents undo shop"},
       .options = {dry_run, stat, yes},
       .run = undo}};
}

}  // namespace agents::cli
