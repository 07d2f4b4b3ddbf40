#pragma once

#include "engines/engine.hpp"

namespace agents::engines::sqlite {

[[nodiscard]] const Engine& engine();

}  // namespace agents::engines::sqlite
