#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "mcp/tools/change_report.hpp"
#include "mcp/tools/tools.hpp"
#include "output/times.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultCheckpoints = 20;
constexpr std::size_t kMaxMessageBytes = 500;

Result<View> history_of(ToolCall& call) {
  if (auto view = TRY(call.access.for_history(call.arguments.text("resource")))) return *view;
  return fail(ErrorCode::kNotFound, "there is no checkpoint yet",
              "changes go to sandboxes, and only checkpoints taken in those count",
              "write, delete and checkpoint each give an id");
}

// A checkpoint of something else is as unknown as a mistyped id, so say what was searched.
template <class T>
Result<T> searched_in(const ToolCall& call, const View& view, Result<T> result) {
  if (result || result.error().code != ErrorCode::kNotFound || !result.error().cause.empty()) {
    return result;
  }
  result.error().cause = fmt::format("only checkpoints of {}{} count",
                                     call.options.mode == Mode::kSandbox ? "the sandbox of " : "",
                                     listed(call, view.names));
  return result;
}

Result<std::string> checkpoint(ToolCall& call) {
  const View view = TRY(call.access.for_checkpoint(call.arguments.text("resource"), call.context));
  // Automatic, so that it never becomes the base of a person's `agents diff SELECTOR`.
  const CheckpointOptions options{
      .message = abridged(call.arguments.text("message"), kMaxMessageBytes), .automatic = true};
  const CheckpointResult result = TRY(view.workspace.checkpoint(view.names, options, call.context));
  call.notes.warn(result.warnings);
  const std::string names = listed(call, result.resources);
  JsonWriter json;
  json.begin_object().key("message").text(
      result.reused ? fmt::format("Nothing has changed in {} since this checkpoint.", names)
                    : fmt::format("Checkpointed {}.", names));
  return json.key("checkpoint_id").text(result.checkpoint_id).end_object().take();
}

Result<std::string> log(ToolCall& call) {
  const auto view = TRY(call.access.for_history(call.arguments.text("resource")));
  const auto write = [&](JsonWriter& json, const CheckpointInfo& info) {
    json.begin_object().key("id").text(info.id);
    json.key("created").text(output::utc_time(info.created));
    json.key("automatic").boolean(info.automatic);
    json.key("message").text(abridged(info.message, kMaxMessageBytes)).key("resources");
    json.array(info.members, [&](JsonWriter& out, const CheckpointMember& member) {
      out.text(call.access.as_client_knows(member.resource));
    });
    json.end_object();
  };
  return page_of("checkpoints", view ? TRY(view->workspace.log()) : std::vector<CheckpointInfo>(),
                 call.window(kDefaultCheckpoints), write);
}

// Each resource against its latest manual checkpoint.
Result<ChangeSet> changes_since_manual(const ToolCall& call, const View& view) {
  ChangeSet all;
  for (const std::string& name : view.names) {
    auto one = view.workspace.diff(name, {}, {.limits = limits_of(call)}, call.context);
    if (!one && one.error().code == ErrorCode::kNotFound) {
      all.notes.push_back(one.error().cause);
      continue;
    }
    ChangeSet changes = TRY(std::move(one));
    all.notes.push_back(fmt::format("'{}' is compared with checkpoint {}", name, changes.from));
    std::ranges::move(changes.notes, std::back_inserter(all.notes));
    std::ranges::move(changes.resources, std::back_inserter(all.resources));
  }
  if (!all.resources.empty()) return all;
  return fail(ErrorCode::kNotFound, "there is nothing to compare with", join(all.notes, "; "),
              "give `checkpoint`; the log tool lists them");
}

Result<std::string> diff(ToolCall& call) {
  const std::string_view from = call.arguments.text("checkpoint");
  const std::string_view to = call.arguments.text("to");
  if (from.empty() && !to.empty()) return fail(ErrorCode::kUsage, "'to' needs 'checkpoint' too");
  const View view = TRY(history_of(call));
  if (from.empty()) return call.show(render_changes(call, TRY(changes_since_manual(call, view))));
  const ChangeSet changes = TRY(searched_in(
      call, view, view.workspace.diff(from, to, {.limits = limits_of(call)}, call.context)));
  return call.show(fmt::format("From checkpoint {} to {}\n{}", changes.from,
                               changes.to.empty() ? "now" : "checkpoint " + changes.to,
                               render_changes(call, changes)));
}

Result<std::string> rollback(ToolCall& call) {
  TRY(check_offset(call));
  const View view = TRY(history_of(call));
  const bool dry_run = call.arguments.flag("dry_run");
  const std::string_view id = call.arguments.text("checkpoint");
  const auto roll_back = [&](bool only_try) {
    const RollbackOptions options{.dry_run = only_try,
                                  .allow_remote = call.options.may_restore_remote(),
                                  .limits = limits_of(call),
                                  .report_changes = !only_try};
    return searched_in(call, view, view.workspace.rollback(id, options, call.context));
  };
  TRY(confirm_restore(call, fmt::format("Let the agent roll back to checkpoint {}?", id),
                      std::bind_front(roll_back, true)));
  RollbackResult result = TRY(roll_back(dry_run));
  call.notes.warn(result.warnings);
  if (dry_run) return dry_run_result(call, std::move(result.preview));

  JsonWriter json;
  json.begin_object().key("message").text(
      result.restored.empty()
          ? fmt::format("Nothing has changed since checkpoint {}.", result.checkpoint_id)
          : fmt::format("Rolled back {} to {}. To reverse this, call rollback with checkpoint {}.",
                        listed(call, result.restored), result.checkpoint_id,
                        result.replaced_checkpoint_id));
  json.key("checkpoint_id").text(result.checkpoint_id);
  json.key("replaced_checkpoint_id").text(result.replaced_checkpoint_id);
  json.key("step_id").text_or_null(result.step_id);
  write_changes(json, call, std::move(result.changes), result.replaced_checkpoint_id);
  return json.end_object().take();
}

}  // namespace

std::vector<Tool> history_tools() {
  return {{.name = "checkpoint",
           .description = "Save the present state, and give an id for diff and rollback.",
           .effect = Tool::Effect::kAdds,
           .parameters = {kOnly, {"message"}},
           .run = checkpoint},
          {.name = "log",
           .description = "List checkpoints, newest first.",
           .parameters = {kOnly, kRows, kOffset},
           .run = log},
          {.name = "diff",
           .description = "Show what has changed since a checkpoint: schema, rows and files.",
           .parameters = {{.name = "checkpoint",
                           .description = "An id; default: the last that a person took"},
                          {.name = "to", .description = "Another id; default: now"},
                          kOnly,
                          {"max_rows", Parameter::Type::kCount, "Per table"},
                          kOffset},
           .run = diff,
           .gives_text = true},
          {.name = "rollback",
           .description = "Return to a checkpoint. That takes back every change since, other "
                          "programs' too, so prefer revert.",
           .effect = Tool::Effect::kDestroys,
           .parameters = {{.name = "checkpoint", .required = true}, kOnly, kDryRun, kRows, kOffset},
           .run = rollback}};
}

}  // namespace agents::mcp
