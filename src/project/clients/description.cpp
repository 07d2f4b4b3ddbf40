#include "project/clients/description.hpp"

#include "base/os/paths.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

std::optional<fs::path> folder_in_variable(const std::string& variable) {
  const fs::path folder = environment_variable(variable).value_or("");
  return folder.is_absolute() ? std::optional(folder) : std::nullopt;
}

// The variable names a folder that replaces `usual`, which is in the home folder.
std::optional<fs::path> user_file(const std::string& variable, std::string_view usual,
                                  std::string_view file) {
  if (const auto folder = folder_in_variable(variable)) return *folder / file;
  if (const auto home = folder_in_variable("HOME")) return *home / usual / file;
  return std::nullopt;
}

}  // namespace

const std::vector<ClientDescription>& client_descriptions() {
  static const std::vector<ClientDescription> kDescriptions = {
      {.client = Client::kClaude,
       .name = "claude",
       .title = "Claude Code",
       .programs = {"claude"},
       .traces = {".claude"},
       .events = {"UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"},
       .syntax = {.byte_order_mark = true},
       // Unlike settings.json, it is loaded in subfolders too.
       .hooks_file = ".claude/settings.local.json",
       .mcp_file = ".mcp.json"},
      {.client = Client::kCodex,
       .name = "codex",
       .title = "Codex",
       .programs = {"codex"},
       .traces = {".codex"},
       .events = {"UserPromptSubmit", "PreToolUse", "PostToolUse", "", "Stop"},
       .hooks_file = ".codex/hooks.json",
       .mcp_file = ".codex/config.toml",
       .trust = "trust the project, then type /hooks and trust each of the hooks. Until then it "
                "skips them, and does not say so"},
      {.client = Client::kGemini,
       .name = "gemini",
       .title = "Gemini CLI",
       .programs = {"gemini"},
       .traces = {".gemini"},
       .events = {"BeforeAgent", "BeforeTool", "AfterTool", "", "AfterAgent"},
       .syntax = {.comments = true},
       .hooks_file = ".gemini/settings.json",
       .mcp_file = ".gemini/settings.json",
       .trust = "trust the project's folder when it asks"},
      {.client = Client::kCopilot,
       .name = "copilot",
       .title = "Copilot CLI",
       .programs = {"copilot"},
       .traces = {".github/hooks", ".github/copilot", ".github/mcp.json"},
       .events = {"userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure",
                  "agentStop"},
       .hooks_file = ".github/hooks/agents.json",
       .mcp_file = ".github/mcp.json",
       .trust = "trust the project's folder when it asks. Until then it skips the hooks, and does "
                "not say so"},
      {.client = Client::kCursor,
       .name = "cursor",
       .title = "Cursor",
       .programs = {"cursor", "cursor-agent"},
       .traces = {".cursor"},
       .events = {"beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "stop"},
       .syntax = {.byte_order_mark = true, .comments = true},
       .hooks_file = ".cursor/hooks.json",
       .mcp_file = ".cursor/mcp.json",
       .trust = "open the project's root as the workspace, and trust it"},
      {.client = Client::kOpenCode,
       .name = "opencode",
       .title = "OpenCode",
       .programs = {"opencode"},
       .traces = {".opencode", "opencode.json", "opencode.jsonc"},
       .events = {"chat.message", "tool.execute.before", "tool.execute.after", "tool.error",
                  "session.idle"},
       .syntax = {.byte_order_mark = true, .comments = true, .trailing_commas = true},
       .hooks_file = ".opencode/plugins/agents.js",
       .mcp_file = "opencode.json"}};
  return kDescriptions;
}

const ClientDescription& description_of(Client client) {
  return client_descriptions()[static_cast<std::size_t>(client)];
}

std::vector<std::string> client_names() {
  std::vector<std::string> names;
  names.reserve(client_descriptions().size());
  for (const ClientDescription& each : client_descriptions()) names.emplace_back(each.name);
  return names;
}

Result<Client> client_named(std::string_view name) {
  for (const ClientDescription& each : client_descriptions()) {
    if (each.name == name) return each.client;
  }
  return fail(ErrorCode::kUsage, "unknown client " + quote_masked(name), {},
              did_you_mean(name, client_names(), "choose one of " + join(client_names(), ", ")));
}

std::optional<fs::path> user_hooks_file(Client client) {
  switch (client) {
    case Client::kClaude: return user_file("CLAUDE_CONFIG_DIR", ".claude", "settings.json");
    case Client::kCodex: return user_file("CODEX_HOME", ".codex", "hooks.json");
    case Client::kGemini: return user_file("GEMINI_CLI_HOME", "", ".gemini/settings.json");
    case Client::kCopilot: return user_file("COPILOT_HOME", ".copilot", "hooks/agents.json");
    default: return std::nullopt;
  }
}

bool needs_user_hooks(Client client, const fs::path& root) {
  // Gemini CLI looks only where it is started, and the others also at the repository's root.
  std::error_code ignored;
  return user_hooks_file(client) &&
         (client == Client::kGemini || !fs::exists(root / ".git", ignored));
}

}  // namespace agents::project
