#pragma once

#include "drivers/engine.hpp"

namespace agents::drivers::sqlite {

[[nodiscard]] const Engine& engine();

}  // namespace agents::drivers::sqlite
