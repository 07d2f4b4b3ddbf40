#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "mcp/tools/change_report.hpp"
#include "mcp/tools/tools.hpp"
#include "output/verdicts.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxReasonBytes = 500;
constexpr std::size_t kMaxQuotedBytes = 1000;

// `outcome` is a WriteResult or a DeleteResult.
template <class Outcome>
std::string report(const ToolCall& call, const ResourceHandle& resource, Outcome outcome) {
  call.notes.add_about_result(call.access.as_client_knows(
      output::render_verdict(outcome.verdict, "call revert with step")));
  call.notes.warn(outcome.warnings);
  ChangeSet changes;
  if (outcome.changes) changes.resources.push_back(std::move(*outcome.changes));
  if (call.arguments.flag("dry_run")) return dry_run_result(call, std::move(changes));

  const std::string& id = outcome.checkpoint_id;
  std::string message = fmt::format("{}: {}.", call.access.as_client_knows(resource.name()),
                                    abridged(outcome.message, kMaxQuotedBytes));
  if (!outcome.step_id.empty() && outcome.verdict.reverted_by.empty()) {
    message += fmt::format(" To take it back, call revert with step {}.", outcome.step_id);
  }
  JsonWriter json;
  json.begin_object().key("message").text(message).key("checkpoint_id").text_or_null(id);
  json.key("step_id").text_or_null(outcome.step_id);
  if (call.options.mode == Mode::kSandbox) json.key("sandbox").text(resource.name());
  write_changes(json, call, std::move(changes), id);
  return json.end_object().take();
}

// Our own findings come first, so that the model's words cannot pass for them.
std::string question_about(const ToolCall& call, const ResourceHandle& resource,
                           const Error& refusal) {
  std::string text = call.access.as_client_knows(
      fmt::format("Let the agent change {}?\n\n{}\n\nIt has called {} with", resource.name(),
                  abridged(refusal.cause, kMaxQuotedBytes * 2), call.tool.name));
  for (const std::string_view name : {"path", "data", "old", "new", "message"}) {
    const std::string_view value = call.arguments.text(name);
    if (value.empty()) continue;
    text += fmt::format("\n  {}: {}", name,
                        replace_all(abridged(value, kMaxQuotedBytes), "\n", "\n    "));
  }
  return text;
}

// `change` takes a resource, options and a context, and gives a WriteResult or a DeleteResult.
template <class Change>
Result<std::string> make_change(ToolCall& call, Change change) {
  TRY(check_offset(call));
  Confirmation& confirmation = call.confirmation;
  if (confirmation.is_answered()) TRY(confirmation.answer());
  const ResourceHandle resource =
      TRY(call.access.for_writing(call.arguments.text("resource"), call.context));
  WriteOptions options{.dry_run = call.arguments.flag("dry_run"),
                       .report_changes = true,
                       .limits = limits_of(call),
                       .message = abridged(call.arguments.text("message"), kMaxReasonBytes),
                       .break_guard = confirmation.is_answered()};
  const auto attempt = [&](const Context& context) { return change(resource, options, context); };
  auto outcome = call.timed(attempt);
  if (!outcome && advises(outcome.error(), Action::kBreakGuard) && !options.dry_run &&
      confirmation.is_offered()) {
    TRY(confirmation.ask(question_about(call, resource, outcome.error())));
    options.break_guard = true;
    outcome = call.timed(attempt);
  }
  if (outcome && options.break_guard) call.notes.add("The person has agreed to this change.");
  return report(call, resource, TRY(std::move(outcome)));
}

Result<std::string> write(ToolCall& call) {
  const Arguments& given = call.arguments;
  return make_change(call, [&](const ResourceHandle& resource, const auto&... rest) {
    return resource.write(given.text("path"), given.text("data"), rest...);
  });
}

Result<std::string> edit(ToolCall& call) {
  const Arguments& given = call.arguments;
  return make_change(call, [&](const ResourceHandle& resource, const auto&... rest) {
    return resource.edit(given.text("path"), given.text("old"), given.text("new"), rest...);
  });
}

Result<std::string> remove(ToolCall& call) {
  return make_change(call, [&](const ResourceHandle& resource, const auto&... rest) {
    return resource.remove(call.arguments.text("path"), rest...);
  });
}

}  // namespace

std::vector<Tool> writing_tools() {
  constexpr Parameter kWhy{.name = "message", .description = "Why"};
  return {{.name = "write",
           .description = "Run an SQL script on a database, or replace or create a file.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {kResource,
                          {"path"},
                          {.name = "data",
                           .description =
                               "The SQL, the file's whole text, or a new name for FILE#symbol",
                           .required = true},
                          kWhy,
                          kDryRun,
                          kRows,
                          kOffset},
           .run = write},
          {.name = "edit",
           .description = "Replace text in a file. `old` must occur exactly once.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {kResource,
                          {"path"},
                          {.name = "old", .required = true},
                          {.name = "new", .required = true},
                          kWhy,
                          kDryRun,
                          kOffset},
           .run = edit},
          {.name = "delete",
           .description = "Drop a table, or delete a file or a folder with all in it.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {kResource,
                          {.name = "path", .description = "Or a table", .required = true},
                          kWhy,
                          kDryRun,
                          kRows,
                          kOffset},
           .run = remove}};
}

}  // namespace agents::mcp
