#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "sql/driver.hpp"

namespace agents::engines::sqlite {

// Reads the pages that it needs straight from the store. The job's members must outlive it.
Result<std::unique_ptr<sql::Connection>> connect_to_image(const HandlerConfig& config,
                                                          const Manifest& state, const Job& job);

}  // namespace agents::engines::sqlite
