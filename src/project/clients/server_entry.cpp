#include "project/clients/server_entry.hpp"

#include "base/errors.hpp"

namespace agents::project {
namespace {

SettingPath server_path(Client client) {
  return {client == Client::kOpenCode ? "mcp" : "mcpServers", std::string(kServerName)};
}

Setting server_start(Client client) {
  if (client == Client::kOpenCode) {
    return {{"type", "local"}, {"command", Setting::array({"agents", "mcp"})}};
  }
  return {{"command", "agents"}, {"args", Setting::array({"mcp"})}};
}

bool has_our_server(const JsonSettings& settings, Client client) {
  const Setting& server = settings.at(server_path(client));
  const Setting start = server_start(client);
  for (auto member = start.begin(); member != start.end(); ++member) {
    if (!server.contains(member.key()) || server[member.key()] != *member) return false;
  }
  return true;
}

}  // namespace

Result<bool> add_server(JsonSettings& settings, Client client,
                        const std::vector<std::string>& variables) {
  const SettingPath path = server_path(client);
  if (settings.at(path).is_null()) TRY(settings.set(path, server_start(client)));
  if (!has_our_server(settings, client)) return false;
  // The others pass on their whole environment.
  if (client != Client::kGemini && client != Client::kCursor) return true;
  for (const std::string& name : variables) {
    const SettingPath variable = {path[0], path[1], "env", name};
    if (!settings.at(variable).is_null()) continue;
    TRY(settings.set(variable, (client == Client::kCursor ? "${env:" : "${") + name + "}"));
  }
  return true;
}

Result<void> remove_server(JsonSettings& settings, Client client) {
  return has_our_server(settings, client) ? settings.erase(server_path(client)) : Result<void>();
}

}  // namespace agents::project
