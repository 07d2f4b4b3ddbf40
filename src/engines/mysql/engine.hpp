#pragma once

#include "engines/engine.hpp"

namespace agents::engines::mysql {

// MySQL and MariaDB.
[[nodiscard]] const Engine& engine();

}  // namespace agents::engines::mysql
