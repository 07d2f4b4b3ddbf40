#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/past.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// As in Engine.
Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                         const PastRequest& request,
                                                         const Job& job);

}  // namespace agents::engines::mysql
