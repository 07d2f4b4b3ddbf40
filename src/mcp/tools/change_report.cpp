#include "mcp/tools/change_report.hpp"

#include "output/changes.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultChangedRows = 20;

}  // namespace

DiffLimits limits_of(const ToolCall& call) {
  return {.max_rows = call.arguments.window(kDefaultChangedRows).max_rows};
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

std::string dry_run_result(const ToolCall& call, ChangeSet changes) {
  JsonWriter json;
  json.begin_object().key("message").text("This was a dry run; nothing was changed.");
  json.key("changes").text(call.show(render_changes(call, std::move(changes))));
  return json.end_object().take();
}

Result<void> check_offset(const ToolCall& call) {
  if (call.arguments.count("offset") == 0 || call.arguments.flag("dry_run")) return {};
  return fail(ErrorCode::kUsage, "'offset' only pages the changes of a dry run",
              "nothing was changed", "leave it out, or set dry_run");
}

}  // namespace agents::mcp
