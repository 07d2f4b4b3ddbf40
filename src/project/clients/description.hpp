#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/os/file.hpp"
#include "project/clients/json_layout.hpp"

// Clients are data: where each keeps its settings, and what it calls things.
namespace agents::project {

enum class Client { kClaude, kCodex, kGemini, kCopilot, kCursor, kOpenCode };

// How long a client is told to wait for a hook. Most run the tool when that time is up.
inline constexpr int kHookTimeoutSeconds = 600;
// The name under which our MCP server is registered.
inline constexpr std::string_view kServerName = "agents";

// Whose settings hold a hook. The user's serve every folder.
enum class HookLevel { kProject, kUser };

// The names of the events that we hook. Empty if the client has no such event.
struct HookEvents {
  std::string_view prompt;
  std::string_view before;
  std::string_view after;
  std::string_view failure;  // Instead of `after`.
  std::string_view stop;
};

struct ClientDescription {
  Client client;
  std::string_view name;
  std::string_view title;
  std::vector<std::string_view> programs;
  std::vector<std::string_view> traces;  // What a project that is used with it may hold.
  HookEvents events;
  JsonSyntax syntax;
  std::string_view hooks_file;  // These two are in the project.
  std::string_view mcp_file;
  std::string_view trust;  // What the person has to do before hooks run.
};

[[nodiscard]] const std::vector<ClientDescription>& client_descriptions();
[[nodiscard]] const ClientDescription& description_of(Client client);
Result<Client> client_named(std::string_view name);

// Nothing if the client needs no hooks there, or the user has no home folder.
[[nodiscard]] std::optional<fs::path> user_hooks_file(Client client);
// Whether it misses the project's own hooks when it is started in some folder of the project.
[[nodiscard]] bool needs_user_hooks(Client client, const fs::path& root);

}  // namespace agents::project
