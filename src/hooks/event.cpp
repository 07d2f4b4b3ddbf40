#include "hooks/event.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "hooks/fields.hpp"
#include "hooks/tools.hpp"

namespace agents::hooks {
namespace {

Failure bad_event(std::string cause) {
  return fail(ErrorCode::kInvalidArgument, "cannot read the client's event", std::move(cause),
              "a client passes one JSON object on standard input; `agents init` sets that up");
}

// JavaScript writes half of a surrogate pair where it has cut a tool's output, and the parser
// refuses that, as it does stray bytes. Neither is a reason to block.
std::string without_broken_characters(std::string_view bytes) {
  std::string text = escape_invalid_utf8(bytes);
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const std::string escape = to_lower(std::string_view(text).substr(at, 6));
    if (escape.starts_with("\\x")) text[at + 1] = '\\';
    if (escape.size() == 6 && escape.starts_with("\\ud") && escape[3] >= '8') {
      text.replace(at, 6, "\\ufffd");
    }
  }
  return text;
}

Result<Json> parse_object(std::string_view text) {
  if (text.size() > kMostEventBytes) return bad_event("it is larger than 64 MiB");
  if (trim(text).empty()) return bad_event("it is empty");
  Json object = Json::parse(text, nullptr, false);
  if (object.is_discarded()) object = Json::parse(without_broken_characters(text), nullptr, false);
  if (!object.is_object()) return bad_event("it is not a JSON object");
  return object;
}

Client sender_of(Client client, const Json& event) {
  if (client != Client::kClaude) return client;
  if (event.contains("cursor_version") || event.contains("conversation_id")) return Client::kCursor;
  const bool is_copilot = event.contains("timestamp") && !event.contains("permission_mode") &&
                          !event.contains("tool_use_id");
  return is_copilot ? Client::kCopilot : client;
}

Phase phase_named(std::string_view name) {
  for (const project::ClientDescription& client : project::client_descriptions()) {
    const project::HookEvents& events = client.events;
    if (name == events.prompt) return Phase::kPrompt;
    if (name == events.before) return Phase::kBefore;
    if (name == events.after) return Phase::kAfter;
    if (name == events.failure) return Phase::kFailure;
    if (name == events.stop) return Phase::kStop;
  }
  // Cursor's narrower events, which a hook that was written by hand may use.
  if (name == "beforeShellExecution" || name == "beforeMCPExecution") return Phase::kBefore;
  if (name == "afterShellExecution" || name == "afterMCPExecution") return Phase::kFailure;
  return Phase::kOther;
}

// Copilot's events have no name.
Result<Phase> phase_by_fields(const Json& event) {
  if (event.contains("toolName")) {
    if (event.contains("toolResult")) return Phase::kAfter;
    return event.contains("error") ? Phase::kFailure : Phase::kBefore;
  }
  if (event.contains("prompt")) return Phase::kPrompt;
  if (event.contains("stopReason")) return Phase::kStop;
  if (event.contains("sessionId")) return Phase::kOther;
  return bad_event("it does not say what has happened");
}

std::vector<fs::path> folders_of(Client client, const Json& event) {
  std::vector<fs::path> folders;
  // Where a client does not set this, it is left from another that has started it.
  if (client != Client::kCodex && client != Client::kOpenCode) {
    folders.emplace_back(environment_variable("CLAUDE_PROJECT_DIR").value_or(""));
  }
  std::error_code gone;
  folders.push_back(fs::current_path(gone));
  folders.emplace_back(text_of(event, {"cwd"}));
  for (const Json& root : field(event, {"workspace_roots"})) {
    if (root.is_string()) folders.emplace_back(root.get<std::string>());
  }
  std::erase_if(folders, [](const fs::path& folder) { return !folder.is_absolute(); });
  return folders;
}

Result<void> read_call(const Json& object, Event& event) {
  const bool is_bare_command = event.name.ends_with("ShellExecution");
  std::string tool = is_bare_command ? "Shell" : text_of(object, {"tool_name", "toolName", "tool"});
  if (tool.empty()) return bad_event("it names no tool");
  const Json& given = is_bare_command ? object : field(object, {"tool_input", "toolArgs", "args"});
  const Json decoded =
      given.is_string() ? Json::parse(given.get<std::string>(), nullptr, false) : Json();
  event.call = call_of(event.client, tool, decoded.is_object() ? decoded : given);
  if (!event.call) return {};
  event.call->id = text_of(object, {"tool_use_id", "callID"});
  if (event.call->id.empty()) {
    event.call->id = to_hex(Fingerprint::of(event.call->command).view());
  }
  // Codex turns a shell command that is a patch into this call, and reports only this one's end.
  if (tool == "apply_patch") event.replaced_call = text_of(object, {"parent_tool_use_id"});
  return {};
}

bool can_continue(const Json& event) {
  const Json& rounds = field(event, {"loop_count"});
  const std::string status = text_of(event, {"status"});
  return field(event, {"stop_hook_active"}) != true && (rounds.is_null() || rounds == 0) &&
         (status.empty() || status == "completed");
}

}  // namespace

Result<Event> parse_event(Client client, std::string_view text) {
  const Json object = TRY(parse_object(text));
  Event event{
      .client = sender_of(client, object),
      .name = text_of(object, {"hook_event_name"}),
      .session = text_of(object, {"conversation_id", "session_id", "sessionId", "sessionID"}),
      .prompt = text_of(object, {"prompt"}),
      .can_continue = can_continue(object)};
  event.phase = event.name.empty() ? TRY(phase_by_fields(object)) : phase_named(event.name);
  event.folders = folders_of(event.client, object);
  if (event.session.empty()) event.session = project::description_of(event.client).name;
  if (event.phase == Phase::kBefore || event.phase == Phase::kAfter ||
      event.phase == Phase::kFailure) {
    TRY(read_call(object, event));
  }
  return event;
}

}  // namespace agents::hooks
