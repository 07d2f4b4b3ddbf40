#include "output/steps.hpp"

#include <fmt/core.h>

#include "base/advice.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "mcp/errors.hpp"
#include "mcp/tools/change_report.hpp"
#include "mcp/tools/tools.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultSteps = 20;
constexpr std::size_t kMaxStepTextBytes = 500;

Selection selection_of(const ToolCall& call) {
  Selection selection;
  if (const auto table = call.arguments.text("table"); !table.empty()) {
    selection.tables.emplace_back(table);
  }
  if (const auto path = call.arguments.text("path"); !path.empty()) {
    selection.paths.emplace_back(path);
  }
  return selection;
}

std::string as_item(const ToolCall& call, StepInfo step) {
  for (std::string* text : {&step.command, &step.session, &step.prompt, &step.summary}) {
    *text = abridged(call.access.as_client_knows(std::move(*text)), kMaxStepTextBytes);
  }
  for (std::string& name : step.resources) name = call.access.as_client_knows(std::move(name));
  JsonWriter json;
  output::write_step(json, step);
  return json.take();
}

Result<std::string> steps(ToolCall& call) {
  const auto view = TRY(call.access.for_history(call.arguments.text("resource")));
  const Window window = call.window(kDefaultSteps);
  const std::uint64_t end = window.offset + window.max_rows;
  const StepFilter filter{.session = std::string(call.arguments.text("session")),
                          .selection = selection_of(call),
                          .limit = end + 1};
  const auto found =
      view ? TRY(view->workspace.steps(filter, call.context)) : std::vector<StepInfo>();
  JsonWriter head;
  head.begin_object().key("your_session").text(call.options.session).key("steps");
  ItemPage page(std::move(head), window);
  std::uint64_t next = window.offset;
  while (next < found.size() && next < end && page.add(as_item(call, found[next]))) ++next;
  return page.finish(next < found.size(), kRepeat);
}

Result<OnConflict> on_conflict_of(const ToolCall& call) {
  const std::string_view word = call.arguments.text("on_conflict");
  for (const OnConflict choice : {OnConflict::kStop, OnConflict::kSkip, OnConflict::kOverwrite}) {
    if (word.empty() || word == to_string(choice)) return choice;
  }
  return fail(ErrorCode::kUsage, "the argument 'on_conflict' must be stop, skip or overwrite");
}

Result<RollbackResult> run_revert(ToolCall& call, const RevertOptions& options) {
  const std::string words = replace_all(call.arguments.text("step"), ",", " ");
  std::vector<std::string> ids;
  for (const std::string_view id : split(words, ' ')) {
    if (!id.empty()) ids.emplace_back(id);
  }
  const std::string_view session = call.arguments.text("session");
  if (ids.empty() == session.empty()) {
    return fail(ErrorCode::kUsage, "give either 'step' or 'session'", {}, see(Action::kSteps));
  }
  const auto view = TRY(call.access.for_history(call.arguments.text("resource")));
  if (!view) {
    return fail(ErrorCode::kNotFound, "there is no step yet",
                "changes go to sandboxes, and only steps in those count");
  }
  if (ids.empty()) return view->workspace.revert_session(session, options, call.context);
  // A range that ends now is a rollback by another name.
  if (contains(words, "..")) {
    RevertOptions trial = options;
    trial.dry_run = true;
    TRY(confirm_restore(call, fmt::format("Let the agent revert all of {}?", join(ids, " ")),
                        [&] { return view->workspace.revert(ids, trial, call.context); }));
  }
  return view->workspace.revert(ids, options, call.context);
}

Result<std::string> revert(ToolCall& call) {
  TRY(check_offset(call));
  const OnConflict choice = TRY(on_conflict_of(call));
  const bool dry_run = call.arguments.flag("dry_run");
  RollbackResult result = TRY(run_revert(call, {.selection = selection_of(call),
                                                .on_conflict = choice,
                                                .dry_run = dry_run,
                                                .allow_remote = call.options.may_restore_remote(),
                                                .report_changes = !dry_run,
                                                .limits = limits_of(call)}));
  call.notes.warn(result.warnings);
  const std::string conflicts =
      call.access.as_client_knows(render_conflicts(std::move(result.conflicts), choice));
  if (dry_run) return dry_run_result(call, std::move(result.preview), conflicts);

  JsonWriter json;
  json.begin_object().key("message").text(
      result.restored.empty()
          ? "The revert has changed nothing."
          : fmt::format(
                "Reverted {} in {}. To reverse this, call revert with step {}.",
                result.reverted.empty() ? "the range" : output::named_steps(result.reverted),
                listed(call, result.restored), result.step_id));
  json.key("step_id").text_or_null(result.step_id);
  json.key("replaced_checkpoint_id").text(result.replaced_checkpoint_id);
  if (!conflicts.empty()) json.key("conflicts").text(conflicts);
  write_changes(json, call, std::move(result.changes), result.replaced_checkpoint_id);
  return json.end_object().take();
}

}  // namespace

std::vector<Tool> step_tools() {
  return {{.name = "steps",
           .description = "List who changed what, newest first. For a step's rows, diff its "
                          "`before` and `after`. One that is not `isolated` holds all that changed "
                          "while it ran.",
           .parameters = {kOnly, {"session"}, {"table"}, {"path"}, kRows, kOffset},
           .run = steps},
          {.name = "revert",
           .description = "Take back steps and keep all later changes. If later work is in the "
                          "way, it lists the conflicts and changes nothing.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {{.name = "step", .description = "Ids, separated by spaces"},
                          {.name = "session", .description = "Instead: all of its steps"},
                          kOnly,
                          {"table"},
                          {"path"},
                          {.name = "on_conflict",
                           .description = "stop (default), skip, or overwrite the later work"},
                          kDryRun,
                          kRows,
                          kOffset},
           .run = revert}};
}

}  // namespace agents::mcp
