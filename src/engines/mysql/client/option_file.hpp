#pragma once

#include "agents/handler.hpp"

namespace agents::engines::mysql {

// A setting that keeps the option file from being read.
inline constexpr const char* kWithoutOptionFile = "without_option_file";

// Fills the gaps in the fields from the groups of ~/.my.cnf that the `mysql` client reads. A file
// that names another server is passed over, and so is the password of another user.
Result<HandlerConfig> with_option_file(HandlerConfig fields);

}  // namespace agents::engines::mysql
