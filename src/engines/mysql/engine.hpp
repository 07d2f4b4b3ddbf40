#pragma once

#include "drivers/engine.hpp"

namespace agents::drivers::mysql {

// MySQL and MariaDB.
[[nodiscard]] const Engine& engine();

}  // namespace agents::drivers::mysql
