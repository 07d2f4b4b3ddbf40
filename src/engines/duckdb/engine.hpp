#pragma once

#include "drivers/engine.hpp"

namespace agents::drivers::duckdb {

[[nodiscard]] const Engine& engine();

}  // namespace agents::drivers::duckdb
