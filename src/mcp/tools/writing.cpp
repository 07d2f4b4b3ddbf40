#include <fmt/core.h>

#include "base/errors.hpp"
#include "mcp/tools/change_report.hpp"
#include "mcp/tools/tools.hpp"

namespace agents::mcp {
namespace {

// `outcome` is a WriteResult or a DeleteResult.
template <class Outcome>
std::string report(const ToolCall& call, const View& view, Outcome outcome) {
  call.notes.warn(outcome.warnings);
  ChangeSet changes;
  if (outcome.changes) changes.resources.push_back(std::move(*outcome.changes));
  if (call.arguments.flag("dry_run")) return dry_run_result(call, std::move(changes));

  const std::string& id = outcome.checkpoint_id;
  std::string message =
      fmt::format("{}: {}.", call.access.as_client_knows(view.names.front()), outcome.message);
  if (!outcome.step_id.empty()) {
    message += fmt::format(" To take it back, call revert with step {}.", outcome.step_id);
  }
  JsonWriter json;
  json.begin_object().key("message").text(message).key("checkpoint_id").text_or_null(id);
  json.key("step_id").text_or_null(outcome.step_id);
  if (call.options.mode == Mode::kSandbox) json.key("sandbox").text(view.names.front());
  write_changes(json, call, std::move(changes), id);
  return json.end_object().take();
}

Result<View> view_of(ToolCall& call) {
  TRY(check_offset(call));
  return call.access.for_writing(call.arguments.text("resource"), call.context);
}

WriteOptions options_of(const ToolCall& call) {
  return {
      .dry_run = call.arguments.flag("dry_run"), .report_changes = true, .limits = limits_of(call)};
}

Result<std::string> write(ToolCall& call) {
  const View view = TRY(view_of(call));
  const ResourceHandle resource = TRY(view.resource());
  const auto change = [&](const Context& context) {
    return resource.write(call.arguments.text("path"), call.arguments.text("data"),
                          options_of(call), context);
  };
  return report(call, view, TRY(call.timed(change)));
}

Result<std::string> remove(ToolCall& call) {
  const View view = TRY(view_of(call));
  const ResourceHandle resource = TRY(view.resource());
  const auto change = [&](const Context& context) {
    return resource.remove(call.arguments.text("path"), options_of(call), context);
  };
  return report(call, view, TRY(call.timed(change)));
}

}  // namespace

std::vector<Tool> writing_tools() {
  return {{.name = "write",
           .description = "Run an SQL script on a database, or replace or create a file. It "
                          "checkpoints first, and says what changed and how to take it back.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {kResource,
                          {.name = "path", .description = "The file, within a folder resource"},
                          {.name = "data",
                           .description =
                               "The SQL, the file's whole text, or a new name for FILE#symbol",
                           .required = true},
                          kDryRun,
                          kRowsOfChanges,
                          kOffset},
           .run = write},
          {.name = "delete",
           .description = "Drop a table, or delete a file or a folder with all in it. It "
                          "checkpoints first, and says what changed and how to take it back.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {kResource,
                          {.name = "path",
                           .description = "The table, file or folder",
                           .required = true},
                          kDryRun,
                          kRowsOfChanges,
                          kOffset},
           .run = remove}};
}

}  // namespace agents::mcp
