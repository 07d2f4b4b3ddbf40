#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "agents/diagnosis.hpp"
#include "catalog/home.hpp"
#include "store/census.hpp"

namespace agents::workspace {

// How a project was left when it was last thinned, or the store when its packs were last merged.
// It tells when to do that again, and what went wrong. Nothing is removed on its word.
struct LastUpkeep {
  static constexpr std::string_view kOfTheStore = "/";  // In place of a project's name.

  // Nothing if it is missing or cannot be read.
  [[nodiscard]] static std::optional<LastUpkeep> load(const catalog::Home& home,
                                                      std::string_view project);
  // With the present time, and the store as it is now.
  Result<void> save(const catalog::Home& home, std::string_view project);

  std::int64_t time_ms = 0;
  store::Footprint store;
  std::uint64_t project_bytes = 0;
  std::uint64_t max_size = 0;
  Finding failure;  // Its problem is empty if there was none.
};

}  // namespace agents::workspace
