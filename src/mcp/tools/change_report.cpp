#include "mcp/tools/change_report.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "output/changes.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultChangedRows = 20;
constexpr std::size_t kMaxChangesBytes = 7000;
constexpr std::size_t kMaxNamesBytes = 2000;
constexpr std::size_t kMaxPreviewBytes = 2000;

}  // namespace

DiffLimits limits_of(const ToolCall& call) {
  return {.max_rows = call.window(kDefaultChangedRows).max_rows};
}

std::string render_changes(const ToolCall& call, ChangeSet changes) {
  for (ResourceChanges& resource : changes.resources) {
    resource.resource = call.access.as_client_knows(std::move(resource.resource));
  }
  for (std::string& note : changes.notes) note = call.access.as_client_knows(std::move(note));
  // A real change cannot be asked for again with more rows.
  const bool repeatable = call.tool.effect == Tool::Effect::kNone || call.arguments.flag("dry_run");
  return output::render_changes(changes, output::Detail::kFull,
                                {.more_rows = repeatable ? "a higher max_rows" : "the diff tool"});
}

void write_changes(JsonWriter& json, const ToolCall& call, ChangeSet changes,
                   std::string_view before) {
  const std::string text = render_changes(call, std::move(changes));
  const std::string shown = abridged(text, kMaxChangesBytes);
  if (shown != text) {
    call.notes.add_about_result(fmt::format(
        "The changes were cut. For all of them, call diff with checkpoint {}.", before));
  }
  json.key("changes").text_or_null(shown);
}

std::string dry_run_result(const ToolCall& call, ChangeSet changes, std::string_view conflicts) {
  JsonWriter json;
  json.begin_object().key("message").text("This was a dry run; nothing was changed.");
  json.key("changes").text(
      call.show(render_changes(call, std::move(changes)), kPageBytes - conflicts.size()));
  if (!conflicts.empty()) json.key("conflicts").text(conflicts);
  return json.end_object().take();
}

Result<void> confirm_restore(ToolCall& call, std::string_view question,
                             const std::function<Result<RollbackResult>()>& dry_run) {
  if (call.confirmation.is_answered()) return call.confirmation.answer();
  if (!call.confirmation.is_offered() || call.arguments.flag("dry_run")) return {};
  const ChangeSet preview = TRY(dry_run()).preview;
  if (preview.empty()) return {};
  std::string changes = output::render_changes(preview, output::Detail::kNames, {});
  return call.confirmation.ask(
      fmt::format("{} That takes back other people's and programs' changes too.\n\n{}", question,
                  abridged(call.access.as_client_knows(std::move(changes)), kMaxPreviewBytes)));
}

std::string listed(const ToolCall& call, const std::vector<std::string>& names) {
  return abridged(call.access.as_client_knows(join(names, ", ")), kMaxNamesBytes);
}

Result<void> check_offset(const ToolCall& call) {
  if (call.arguments.count("offset") == 0 || call.arguments.flag("dry_run")) return {};
  return fail(ErrorCode::kUsage, "'offset' only pages the changes of a dry run",
              "nothing was changed", "leave it out, or set dry_run");
}

}  // namespace agents::mcp
