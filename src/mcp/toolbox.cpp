#include "mcp/toolbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "mcp/errors.hpp"
#include "mcp/progress.hpp"
#include "mcp/tools/tools.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxToolNameBytes = 200;

void write_text(JsonWriter& json, std::string_view text) {
  json.begin_object().key("type").text("text").key("text").text(text).end_object();
}

// A client may cut the end or the middle, drop later blocks, or join them with nothing between.
void write_content(JsonWriter& json, std::string_view text, bool is_json,
                   const std::string& notes) {
  json.begin_array();
  if (!notes.empty() && !is_json) write_text(json, "[" + notes + "]\n\n");
  write_text(json, !notes.empty() && is_json ? with_notes(text, notes) : text);
  json.end_array();
}

}  // namespace

Toolbox::Toolbox(const ServerOptions& options, Access& access, Notes& notes,
                 Elicitation& elicitation)
    : options_(options), access_(access), notes_(notes), elicitation_(elicitation) {
  for (const auto group : {reading_tools, file_tools, writing_tools, step_tools, history_tools}) {
    std::ranges::move(group(), std::back_inserter(tools_));
  }
}

void Toolbox::list(JsonWriter& result) const {
  result.key("tools").array(tools_, [this](JsonWriter& json, const Tool& tool) {
    if (offers(tool)) write_tool(json, tool);
  });
}

Handled Toolbox::call(const rpc::Call& call, Era era, JsonWriter& result) {
  const std::string_view name = call.request.params["name"].text().value_or("");
  const auto tool = std::ranges::find(tools_, name, &Tool::name);
  if (tool == tools_.end()) {
    return rpc::fault(rpc::kInvalidParams,
                      "Unknown tool " + quote(abridged(name, kMaxToolNameBytes)));
  }
  Confirmation confirmation(elicitation_, call, era);
  Result<std::string> outcome = without_exceptions([&] { return run(*tool, call, confirmation); });
  if (confirmation.write_question(result)) {
    notes_.drop_result();
    return ResultType::kInputRequired;
  }
  const bool dry_run = Arguments(call.request.params["arguments"]).flag("dry_run");
  if (outcome && tool->effect != Tool::Effect::kNone && !dry_run) access_.keep_up();
  const std::string text =
      outcome ? std::move(*outcome) : access_.as_client_knows(render_error(outcome.error()));
  if (call.stop.stop_requested()) {
    // No answer will be sent, but the change may have been made: the next result says how it ended.
    notes_.drop_result();
    if (tool->effect == Tool::Effect::kDestroys && !dry_run) {
      notes_.add(fmt::format("The cancelled call of {} ended with: {}", name, text));
    }
    return {};
  }
  write_content(result.key("content"), text, outcome && !tool->gives_text, notes_.take());
  result.key("isError").boolean(!outcome);
  return {};
}

bool Toolbox::offers(const Tool& tool) const {
  return options_.mode != Mode::kReadOnly || tool.effect == Tool::Effect::kNone;
}

Result<std::string> Toolbox::run(const Tool& tool, const rpc::Call& call,
                                 Confirmation& confirmation) {
  if (!offers(tool)) {
    return fail(ErrorCode::kReadOnly, fmt::format("the {} tool is turned off", tool.name),
                "this server is read-only", "tell the person what you would change");
  }
  ProgressReporter progress(call);
  auto arguments = TRY(check_arguments(tool, call.request.params["arguments"]));
  ToolCall tool_call{.tool = tool,
                     .arguments = std::move(arguments),
                     .options = options_,
                     .access = access_,
                     .notes = notes_,
                     .confirmation = confirmation,
                     .context = progress.context()};
  return tool.run(tool_call);
}

}  // namespace agents::mcp
