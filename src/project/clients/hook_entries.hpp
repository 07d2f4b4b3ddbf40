#pragma once

#include "project/clients/description.hpp"
#include "project/clients/json_settings.hpp"

// Our hooks among the others in a client's JSON settings.
namespace agents::project {

enum class HookState { kMissing, kChanged, kIntact };

[[nodiscard]] HookState state_of_hooks(const JsonSettings& settings, Client client,
                                       HookLevel level);
// Those that were changed are replaced.
Result<void> add_hooks(JsonSettings& settings, Client client, HookLevel level);
Result<void> remove_hooks(JsonSettings& settings, Client client);

}  // namespace agents::project
