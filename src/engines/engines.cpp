// The one list of engines.

#include <algorithm>
#include <array>

#include "drivers/duckdb/engine.hpp"
#include "drivers/engine.hpp"
#include "drivers/mysql/engine.hpp"
#include "drivers/postgres/engine.hpp"
#include "drivers/sqlite/engine.hpp"
#include "types/names.hpp"

namespace agents::drivers {

std::span<const Engine* const> engines() {
  static const std::array kEngines = {&duckdb::engine(), &mysql::engine(), &postgres::engine(),
                                      &sqlite::engine()};
  return kEngines;
}

const Engine* find_engine(std::string_view name) {
  const auto found = std::ranges::find(engines(), types::canonical_name(name), &Engine::name);
  return found == engines().end() ? nullptr : *found;
}

}  // namespace agents::drivers
