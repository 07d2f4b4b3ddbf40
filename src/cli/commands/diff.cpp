#include <fmt/core.h>

#include "agents/redaction.hpp"
#include "cli/commands/commands.hpp"
#include "cli/diff_view.hpp"
#include "cli/shared_options.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> show_history(Invocation& call, const DiffView& view, const ChangeSet& changes) {
  const std::string title = fmt::format("From checkpoint {} to {}", changes.from,
                                        changes.to.empty() ? "now" : "checkpoint " + changes.to);
  return show_changes(call, view, title, changes,
                      [&](JsonWriter& json) { output::write_members(json, changes); });
}

Result<ExitStatus> diff(Invocation& call) {
  const DiffView view = TRY(view_of(call));
  CompareOptions options = TRY(compare_options(call, view));
  options.into = TRY(into_of(call.arguments));
  const std::string from = selector_of(call);
  if (call.arguments.operands.empty() && from.empty()) {
    return fail(ErrorCode::kUsage, "CHECKPOINT is missing");
  }
  const std::string to = call.arguments.operand(1);
  if (view.sql) return show_script(call, from, to, options);
  const ChangeSet changes = TRY(call.workspace.diff(from, to, options, call.context));
  return show_history(call, view, changes);
}

Result<ExitStatus> sandbox_diff(Invocation& call) {
  const DiffView view = TRY(view_of(call));
  const ChangeSet changes =
      TRY(call.workspace.diff_sandbox(call.arguments.operand(0), view.limits, call.context));
  return show_history(call, view, changes);
}

Result<ExitStatus> resource_diff(Invocation& call) {
  const DiffView view = TRY(view_of(call));
  const DiffOptions options{call.arguments.has("data"), view.limits};
  const std::string other = call.arguments.operand(1);
  const DiffResult result = TRY(TRY(call.resource()).diff(other, options, call.context));
  const std::string title =
      fmt::format("From {} to {}", result.changes.resource, mask_database_url(other));
  return show_changes(call, view, title, {.resources = {result.changes}}, [&](JsonWriter& json) {
    json.key("no_change").boolean(result.no_change);
    json.key("hash").text(result.hash).key("other_hash").text(result.other_hash);
    output::write_members(json, result.changes);
  });
}

}  // namespace

std::vector<Command> diff_commands() {
  std::vector<Option> options = history_diff_options();
  options.push_back({"into", "[MEMBER=]NAME",
                     "Compare that member of the checkpoint with this resource", '\0', true});
  return {{.name = "diff",
           .operands = "[CHECKPOINT] [CHECKPOINT]",
           .summary = "Show what has changed since a checkpoint, or between two",
           .details =
               "A SELECTOR in place of the checkpoint stands for its latest manual checkpoint.\n"
               "Without either, it is that of the project in the current folder.",
           .examples = {"agents diff 7f3a9c", "agents diff shop --stat",
                        "agents diff shop --html review.html",
                        "agents diff 7f3a9c 20b1e4 --resource shop/db",
                        "agents diff shop --table users --sql"},
           .options = std::move(options),
           .run = diff}};
}

std::vector<Command> resource_diff_commands() {
  return {{.name = "resource diff",
           .operands = "NAME OTHER",
           .summary = "Compare a resource with another, or with a location",
           .examples = {"agents resource diff shop/db backup.db --data",
                        "agents resource diff shop/src ../src-old"},
           .options = with_view_options(
               {{"data", "", "On a database, compare the rows as well as the schema"}}),
           .run = resource_diff}};
}

std::vector<Command> sandbox_diff_commands() {
  return {
      {.name = "sandbox diff",
       .operands = "SANDBOX",
       .summary = "Show what has changed in a sandbox, which is what a commit would apply",
       .examples = {"agents sandbox diff trial", "agents sandbox diff trial --html review.html"},
       .options = with_view_options({}),
       .run = sandbox_diff}};
}

}  // namespace agents::cli
