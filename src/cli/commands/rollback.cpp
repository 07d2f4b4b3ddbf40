#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/restoring.hpp"
#include "cli/shared_options.hpp"

namespace agents::cli {
namespace {

std::string outcome_of(const RollbackResult& result, const RollbackOptions& options) {
  const bool is_partial = !options.selection.empty();
  std::string text;
  if (options.skip_damaged && !result.warnings.empty()) {
    text = fmt::format("Restored what is intact of {}; see the warnings for the rest.",
                       result.checkpoint_id);
  } else if (result.restored.empty()) {
    text = fmt::format("Rolling back to {} has changed nothing.", result.checkpoint_id);
  } else {
    text = fmt::format("Rolled back {}{} to {}.", is_partial ? "the chosen part of " : "",
                       join(result.restored, ", "), result.checkpoint_id);
  }
  if (is_partial) return text + how_to_revert(result);
  return text + " To reverse this: agents rollback " + result.replaced_checkpoint_id;
}

Result<ExitStatus> rollback(Invocation& call) {
  RollbackOptions options{.resources = call.arguments.values("resource"),
                          .keep_git = call.arguments.has("keep-git"),
                          .to_new_location = call.arguments.has("to-new-location"),
                          .exact_git = call.arguments.has("exact-git"),
                          .skip_damaged = call.arguments.has("skip-damaged"),
                          .skip_unrestorable = call.arguments.has("skip-unrestorable")};
  options.selection = TRY(selection_of(call.arguments));
  options.into = TRY(into_of(call.arguments));
  const auto attempt = [&](bool dry_run, bool agreed, const DiffLimits& limits) {
    options.dry_run = dry_run;
    options.allow_remote = agreed;
    options.limits = limits;
    return call.workspace.rollback(call.arguments.operand(0), options, call.context);
  };
  return restore(
      call,
      {.run = attempt,
       .subject = [](const auto& result) { return "Rolling back to " + result.checkpoint_id; },
       .outcome = [&](const auto& result) { return outcome_of(result, options); },
       .use = output::MergeUse::kRollback});
}

Result<ExitStatus> undo(Invocation& call) {
  const std::string selector = TRY(required_selectors(call)).front();
  const OnConflict choice = TRY(on_conflict_of(call.arguments));
  const auto attempt = [&](bool dry_run, bool agreed, const DiffLimits& limits) {
    return call.workspace.undo(selector, {dry_run, agreed, limits, choice}, call.context);
  };
  const auto outcome = [](const RollbackResult& result) {
    return fmt::format("Undid the last {}.{}", result.undone, how_to_revert(result));
  };
  return restore(call,
                 {.run = attempt,
                  .subject = [](const auto& result) { return "Undoing the last " + result.undone; },
                  .outcome = outcome,
                  .status_of_conflict = ExitStatus::kFailed});
}

}  // namespace

std::vector<Command> rollback_commands() {
  return {
      {.name = "undo",
       .operands = "[SELECTOR]",
       .summary = "Revert the last write, delete, run, commit, rollback or revert",
       .details =
           "Each undo goes one step further back, and keeps what other programs have changed\n"
           "since. If that is in the way, it lists the conflicts and changes nothing.",
       .examples = {"agents undo shop"},
       .options = {on_conflict_option(), dry_run_option(), stat_option(), yes_option()},
       .run = undo},
      {.name = "rollback",
       .operands = "CHECKPOINT",
       .summary = "Return resources, or some of their tables or files, to a checkpoint",
       .details = "It first checkpoints the present state, and prints that id. It takes back every "
                  "program's\n"
                  "changes, so look at the diff first. To take back one step, use `revert`.",
       .examples = {"agents rollback 7f3a9c --dry-run", "agents rollback 7f3a9c --resource shop/db",
                    "agents rollback 7f3a9c --table users --column email --where 'id < 100'",
                    "agents rollback 7f3a9c --path lib/cart.py",
                    "agents rollback 7f3a9c --into ci/db=shop/db"},
       .options = {resource_option(),
                   {"into", "[MEMBER=]NAME",
                    "Restore that member of the checkpoint into this resource", '\0', true},
                   table_option(),
                   {"column", "COLUMN", "With one --table: only this column", '\0', true},
                   {"where", "SQL", "With one --table: only the rows that match, then or now"},
                   path_option(),
                   dry_run_option(),
                   stat_option(),
                   {"keep-git", "", "Leave every .git folder as it is"},
                   {"exact-git", "", "Also remove later branches, stashes, commits and settings"},
                   {"skip-damaged", "",
                    "Leave files whose stored copy is damaged; restore the rest"},
                   {"skip-unrestorable", "",
                    "Leave objects that the login cannot bring back; restore the rest"},
                   {"to-new-location", "", "Restore even where a resource now points elsewhere"},
                   yes_option()},
       .run = rollback}};
}

}  // namespace agents::cli
