#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "agents/handler.hpp"

// A clone is another database on its original's server. The setting "clone_of" marks it, names the
// original, and lets "dbname" override a connection string. No user can give that setting.
namespace agents::engines {

inline constexpr const char* kCloneOf = "clone_of";

// How the names of all clones of that database start, so that one grant can cover them.
[[nodiscard]] std::string clone_prefix(std::string_view original);

// As Cloneable::place_clone. A clone of a clone has the first original as its own.
[[nodiscard]] Settings clone_settings(const HandlerConfig& config, const std::string& database,
                                      std::string_view id);

// Whether the clone with that folder was made before, so the login's rights need no new check.
[[nodiscard]] bool is_made_already(const std::filesystem::path& folder);

// Fails unless clone_settings() could have given these two names.
Result<void> check_is_clone(std::string_view database, std::string_view clone_of);

}  // namespace agents::engines
