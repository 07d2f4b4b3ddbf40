#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "agents/handler.hpp"
#include "base/json_writer.hpp"
#include "base/os/child_process.hpp"

// The driver of the `dbx` type: it reaches a database through anyone's DBX agent.
namespace agents::drivers::dbx_client {

// A resource's fields, checked.
struct AgentSettings {
  ChildProcess::Options program;
  Settings fields;
  std::vector<std::string> secrets;  // Masked in whatever the agent says.
  // 0 means no limit.
  std::chrono::milliseconds connect_timeout{};
  std::chrono::milliseconds request_timeout{};  // For whatever is not a user's statement.
  std::chrono::milliseconds statement_timeout{};

  static Result<AgentSettings> of(const HandlerConfig& config);

  // Empty if it is not set.
  [[nodiscard]] std::string field(std::string_view name) const;
  [[nodiscard]] Location location() const;
  // The protocol's connect params, as members of the open object.
  void write_connect_params(JsonWriter& json) const;
};

}  // namespace agents::drivers::dbx_client
