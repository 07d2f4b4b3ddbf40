#include "hooks/tools.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "hooks/shell_text.hpp"

namespace agents::hooks {
namespace {

using Kind = ToolCall::Kind;

constexpr std::string_view kShellTools =
    "Bash Monitor PowerShell Shell bash powershell run_shell_command";
constexpr std::string_view kTypingTools = "write_bash write_powershell write_stdin";
constexpr std::string_view kEditTools =
    "Delete Edit MultiEdit NotebookEdit StrReplace Write apply_patch create edit multiedit patch "
    "replace str_replace_editor write write_file";

bool is_among(std::string_view names, std::string_view tool) {
  return std::ranges::count(split(names, ' '), tool) > 0;
}

// Those that only read, plan or ask, and those that start an agent whose own calls are hooked.
std::string_view tools_without_steps(Client client) {
  switch (client) {
    case Client::kClaude:
      return "Agent AskUserQuestion EnterPlanMode ExitPlanMode Glob Grep LS LSP ListAgents "
             "ListMcpResourcesTool NotebookRead Read ReadMcpResourceTool Task TaskCreate TaskGet "
             "TaskList TaskUpdate TodoWrite ToolSearch WebFetch WebSearch";
    case Client::kCodex:
      return "list_agent_models list_mcp_resource_templates list_mcp_resources message_user "
             "read_mcp_resource request_user_input update_plan view_image web_search";
    case Client::kGemini:
      return "activate_skill ask_user enter_plan_mode exit_plan_mode glob google_web_search "
             "grep_search invoke_agent list_background_processes list_directory list_mcp_resources "
             "read_file read_many_files read_mcp_resource search_file_content update_topic "
             "web_fetch write_todos";
    case Client::kCopilot:  // To Claude Code's hooks it gives that client's names.
      return "ask_user fetch_copilot_cli_documentation glob grep list_agents list_bash "
             "report_intent rg skill update_todo view web_fetch web_search "
             "AskUserQuestion Glob Grep Read TodoWrite WebFetch WebSearch";
    case Client::kCursor:
      return "Glob Grep LS Read ReadLints SemanticSearch TodoWrite WebFetch WebSearch";
    case Client::kOpenCode:
      return "codesearch glob grep list list_mcp_resource_templates list_mcp_resources lsp "
             "question "
             "read read_mcp_resource skill task todoread todowrite webfetch websearch";
  }
  return {};
}

// Our tools' names are single words, so this is not misled by a server called "agents_extra".
bool is_our_tool(std::string_view tool) {
  return std::ranges::any_of(FieldNames{"mcp__{}__", "mcp_{}_", "{}-", "{}_"}, [&](auto form) {
    const std::string prefix = replace_all(form, "{}", project::kServerName);
    return tool.starts_with(prefix) &&
           std::ranges::all_of(tool.substr(prefix.size()), is_alphanumeric);
  });
}

std::string edited_paths(const Json& input) {
  std::string path = text_of(input, {"file_path", "filePath", "notebook_path", "path"});
  if (!path.empty()) return path;
  const std::string patch = input.is_string()
                                ? input.get<std::string>()
                                : text_of(input, {"patchText", "patch", "input", "command"});
  std::vector<std::string> paths;
  for (const std::string_view line : split(patch, '\n')) {
    for (const std::string_view heading :
         {"*** Add File: ", "*** Update File: ", "*** Delete File: "}) {
      if (line.starts_with(heading)) paths.emplace_back(trim(line.substr(heading.size())));
    }
  }
  return join(paths, " ");
}

// A single word may be the answer to a prompt for a password, which no masking could recognise.
std::string typed_input(const Json& input) {
  const std::string text = text_of(input, {"input", "chars"});
  return contains(trim(text), ' ') ? std::string(trim(text)) : std::string();
}

// Only arguments that say what the call is about: any other may be content.
std::string subjects_of(const Json& input) {
  std::vector<std::string> subjects;
  for (const std::string_view name :
       {"resource", "table", "path", "file_path", "sql", "query", "statement", "command"}) {
    if (std::string text = text_of(input, {name}); !text.empty())
      subjects.push_back(std::move(text));
  }
  return join(subjects, " ");
}

ToolCall named_call(Kind kind, std::string_view tool, const std::string& subject) {
  return {.kind = kind, .command = std::string(trim(fmt::format("{} {}", tool, subject)))};
}

}  // namespace

std::optional<ToolCall> call_of(Client client, std::string_view tool, const Json& input) {
  if (is_among(tools_without_steps(client), tool) || is_our_tool(tool)) return std::nullopt;
  if (is_among(kEditTools, tool)) return named_call(Kind::kEdit, tool, edited_paths(input));
  if (is_among(kTypingTools, tool)) return named_call(Kind::kCommand, tool, typed_input(input));
  const std::string command = text_of(input, {"command"});
  if (is_among(kShellTools, tool) && !command.empty()) {
    return ToolCall{.kind = Kind::kCommand, .command = without_file_content(command)};
  }
  return named_call(Kind::kTool, tool, subjects_of(input));
}

}  // namespace agents::hooks
