#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "agents/handler.hpp"
#include "agents/manifest.hpp"

namespace agents::engines {

// Where an engine may load a captured state: a clone as Engine::place_clone() has placed it, which
// Engine::remove_clone() removes. It is the same from call to call, and nobody else uses it while
// the connection lasts. It may not exist yet, or hold what a killed process has left.
struct PastPlace {
  HandlerConfig config;          // Confined.
  std::filesystem::path folder;  // Its own, in the state folder.
};

// What Engine::connect_to_past() is asked for.
struct PastRequest {
  const Manifest& state;
  // The one query that will run. Empty if only the tables' names and definitions will be read.
  std::string_view sql;
  // Records and locks the place, at the first call.
  std::function<Result<PastPlace>()> place;
};

}  // namespace agents::engines
