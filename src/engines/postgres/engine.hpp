#pragma once

#include "drivers/engine.hpp"

namespace agents::drivers::postgres {

[[nodiscard]] const Engine& engine();

}  // namespace agents::drivers::postgres
