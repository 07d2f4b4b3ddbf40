#pragma once

#include <string>
#include <vector>

#include "project/clients/description.hpp"
#include "project/clients/json_settings.hpp"

// Our MCP server in a client's JSON settings. It is started without a selector, and so serves the
// project of whichever clone it runs in.
namespace agents::project {

// False if another server has our name. What the person has added to ours stays.
Result<bool> add_server(JsonSettings& settings, Client client,
                        const std::vector<std::string>& variables);
Result<void> remove_server(JsonSettings& settings, Client client);

}  // namespace agents::project
