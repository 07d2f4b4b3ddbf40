#pragma once

#include "engines/engine.hpp"

namespace agents::engines::duckdb {

[[nodiscard]] const Engine& engine();

}  // namespace agents::engines::duckdb
