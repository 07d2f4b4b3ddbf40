#pragma once

#include "engines/engine.hpp"

namespace agents::engines::postgres {

[[nodiscard]] const Engine& engine();

}  // namespace agents::engines::postgres
