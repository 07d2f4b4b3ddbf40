#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "agents/result.hpp"

// The framing of the Language Server Protocol: headers, a blank line, then the message.
namespace agents::rpc {

inline constexpr std::size_t kMaxFrameBytes = std::size_t{64} << 20U;

[[nodiscard]] std::string framed(std::string_view message);

// Removes the first message from what has been received; nothing while it is incomplete. After a
// failure there is no telling where the next one starts.
Result<std::optional<std::string>> take_frame(std::string& received);

}  // namespace agents::rpc
