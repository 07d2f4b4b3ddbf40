#include "output/steps.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/diff_view.hpp"
#include "cli/project_names.hpp"
#include "cli/restoring.hpp"
#include "cli/shared_options.hpp"

namespace agents::cli {
namespace {

constexpr std::uint64_t kDefaultSteps = 20;

std::string why_no_steps(const StepFilter& filter) {
  if (!filter.session.empty() || !filter.selection.empty()) return "No step matches.";
  return std::string(filter.all ? "There are no steps." : "No step has changed anything.") +
         " Make one with: agents run SELECTOR -- COMMAND";
}

Result<ExitStatus> list_steps(Invocation& call) {
  const std::uint64_t limit = TRY(call.arguments.count("limit")).value_or(kDefaultSteps);
  StepFilter filter{
      .selector = selector_of(call), .all = call.arguments.has("all"), .limit = limit + 1};
  filter.session = TRY(session_of(call.arguments));
  filter.selection = TRY(selection_of(call.arguments));
  std::vector<StepInfo> steps = TRY(call.workspace.steps(filter, call.context));
  const bool has_more = steps.size() > limit;
  if (has_more) steps.resize(limit);
  if (call.console.json()) {
    call.console.print_json(count_of(steps.size(), "step"), [&](JsonWriter& json) {
      json.key("steps").array(steps, output::write_step).key("truncated").boolean(has_more);
    });
    return ExitStatus::kDone;
  }
  if (!steps.empty()) call.console.print(output::render_steps(steps, call.console.style()));
  if (has_more) {
    call.console.say("There are older steps; a higher -n shows them.");
  } else if (steps.empty()) {
    call.console.say(why_no_steps(filter));
  }
  return ExitStatus::kDone;
}

Result<ExitStatus> show_step(Invocation& call) {
  const DiffView view = TRY(view_of(call));
  CompareOptions options = TRY(compare_options(call, view));
  options.resources = TRY(resources_meant(call));
  StepChanges shown = TRY(call.workspace.show(call.arguments.operand(0), options, call.context));
  const StepInfo& step = shown.step;
  const std::string note = output::isolation_note({step});
  if (view.sql) {
    if (!note.empty()) call.console.say("note: " + note);
    if (options.resources.empty()) options.resources = step.resources;
    options.without_volatile = true;
    return show_script(call, step.before, step.after, options);
  }
  if (!note.empty()) shown.changes.notes.push_back(note);
  return show_changes(call, view, output::title_of(step), shown.changes, [&](JsonWriter& json) {
    output::write_step(json.key("step"), step);
    output::write_members(json, shown.changes);
  });
}

Result<ExitStatus> revert(Invocation& call) {
  std::vector<std::string> steps = call.arguments.operands;
  const std::string session = TRY(session_of(call.arguments));
  if (steps.empty() == session.empty()) {
    return fail(ErrorCode::kUsage,
                steps.empty() ? "STEP is missing" : "give either steps or --session");
  }
  RevertOptions options{.resources = TRY(resources_meant(call))};
  options.selection = TRY(selection_of(call.arguments));
  options.on_conflict = TRY(on_conflict_of(call.arguments));
  const auto attempt = [&](bool dry_run, bool agreed, const DiffLimits& limits) {
    options.dry_run = dry_run;
    options.allow_remote = agreed;
    options.limits = limits;
    if (steps.empty()) return call.workspace.revert_session(session, options, call.context);
    auto result = call.workspace.revert(steps, options, call.context);
    // By the time that the user agrees to a preview, `last` may be another step.
    if (result && !result->reverted.empty()) steps = result->reverted;
    return result;
  };
  const auto object = [&](const RollbackResult& result) {
    std::string whole = steps.empty() ? "session " + session : join(steps, " ");
    if (!result.reverted.empty()) whole = output::named_steps(result.reverted);
    return (options.selection.empty() ? "" : "the chosen part of ") + whole;
  };
  const auto outcome = [&](const RollbackResult& result) {
    if (result.restored.empty()) return "Reverting " + object(result) + " has changed nothing.";
    return fmt::format("Reverted {} in {}.{}", object(result), join(result.restored, ", "),
                       how_to_revert(result));
  };
  return restore(call,
                 {.run = attempt,
                  .subject = [&](const auto& result) { return "Reverting " + object(result); },
                  .outcome = outcome});
}

}  // namespace

std::vector<Command> step_commands() {
  return {
      {.name = "steps",
       .operands = "[SELECTOR]",
       .summary = "List the steps, newest first, with what each one changed",
       .details =
           "A step is one tool call of a coding agent, or a run, write, delete, commit, rollback,\n"
           "revert or undo. What changed between two of them is a step too, of kind `outside`.",
       .examples = {"agents steps shop", "agents steps --table users -n 5"},
       .options = {{"session", "ID", "Only the steps of this session"},
                   {"table", "TABLE", "Only those that changed this table", '\0', true},
                   {"path", "PATH", "Only those that changed this file or folder", '\0', true},
                   {"all", "", "Also those that changed nothing"},
                   {"limit", "N", "Only the newest N (default 20)", 'n'}},
       .run = list_steps},
      {.name = "show",
       .operands = "STEP",
       .summary = "Show what a step changed",
       .details = "A STEP is an id, the start of one, or `last`: the newest that is not `outside`.",
       .examples = {"agents show last", "agents show 4be1c0 --table users --full",
                    "agents show 4be1c0 --sql"},
       .options = history_diff_options(),
       .run = show_step},
      {.name = "revert",
       .operands = "[STEP]...",
       .summary = "Take back steps, and keep all later changes",
       .details = "It takes steps, one range CHECKPOINT..CHECKPOINT, or --session. It first "
                  "checkpoints the\n"
                  "present state, and prints that id. If later work is in the way, it lists the "
                  "conflicts,\n"
                  "changes nothing and exits with 4.",
       .examples = {"agents revert 4be1c0 --dry-run", "agents revert last --table users",
                    "agents revert 7f3a9c..20b1e4", "agents revert --session nightly"},
       .options = {{"session", "ID", "Every step of this session"},
                   resource_option(),
                   table_option(),
                   path_option(),
                   on_conflict_option(),
                   dry_run_option(),
                   stat_option(),
                   yes_option()},
       .run = revert}};
}

}  // namespace agents::cli
