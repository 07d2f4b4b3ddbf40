#pragma once

#include <functional>
#include <memory>

#include "engines/mysql/checkpoint/state.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// Connects to a database with the state's tables and views.
using CopySource = std::function<Result<std::unique_ptr<sql::Connection>>(const State&)>;

// A connection that only lists and describes. Names and texts come from the state, since a copy has
// other definers and may lack triggers. The copy is asked for columns and keys alone.
[[nodiscard]] std::unique_ptr<sql::Connection> stored_schema(State state, CopySource copy);

}  // namespace agents::engines::mysql
