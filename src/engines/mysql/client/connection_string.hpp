#pragma once

#include <string_view>

#include "agents/handler.hpp"

namespace agents::engines::mysql {

// The fields that a URL or a key=value list stands for; a socket's path is the "host". Options of
// other drivers are passed over, unless they concern TLS. No failure quotes a value.
Result<Settings> parse_connection_string(std::string_view text);

}  // namespace agents::engines::mysql
