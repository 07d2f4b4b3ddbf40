#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/past.hpp"
#include "sql/driver.hpp"

namespace agents::engines::postgres {

// As in Engine. Loading rows changes some definitions, so what needs no rows is answered by the
// place's twin: see twin_of().
Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                         const PastRequest& request,
                                                         const Job& job);

}  // namespace agents::engines::postgres
