#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "types/settings.hpp"

namespace agents::engines::postgres {

inline constexpr const char* kSchemas = "schema";            // A field.
inline constexpr const char* kCloneFolder = "clone_folder";  // A clone's setting.

// Where a database is and how to log in. It holds secrets: print only location().
struct Address {
  // By libpq's keywords. libpq fills the gaps from the PG* variables and the password file.
  std::map<std::string, std::string> parameters;
  types::Timeouts timeouts;
  std::chrono::milliseconds lock_timeout{};
  bool limits_lock_waits = true;     // Or else the server's own setting holds.
  std::vector<std::string> schemas;  // Those that checkpoints cover; all if it is empty.
  // Both are empty unless the database is a clone.
  std::string clone_of;
  std::filesystem::path clone_folder;

  // Fails with kInvalidArgument if the settings name no database.
  static Result<Address> of(const HandlerConfig& config);

  // As for libpq, the user's name unless another is given. Empty if only a service file has it.
  [[nodiscard]] std::string database() const;
  [[nodiscard]] Location location() const;
};

// The parameters as libpq's `key='value'` list.
[[nodiscard]] std::string to_conninfo(const std::map<std::string, std::string>& parameters);

// `location` is a connection string, or the name of another database on the same server.
Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location);

}  // namespace agents::engines::postgres
