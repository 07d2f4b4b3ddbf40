#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "agents/handler.hpp"

// Reading the fields that several types share.
namespace agents::types {

// Empty if the field is not set.
[[nodiscard]] std::string setting(const HandlerConfig& config, std::string_view name);

// 0 means no limit.
struct Timeouts {
  std::chrono::seconds connect{10};
  std::chrono::seconds statement{0};

  static Result<Timeouts> of(const HandlerConfig& config);
};

// True for a socket's path and for loopback. It asks no name server.
[[nodiscard]] bool is_local_host(const std::string& host);

}  // namespace agents::types
