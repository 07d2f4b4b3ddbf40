// The one list of engines.

#include <algorithm>
#include <array>

#include "engines/duckdb/engine.hpp"
#include "engines/engine.hpp"
#include "engines/mysql/engine.hpp"
#include "engines/postgres/engine.hpp"
#include "engines/sqlite/engine.hpp"
#include "types/declaration.hpp"

namespace agents::engines {

std::span<const Engine* const> all() {
  static const std::array kEngines = {&duckdb::engine(), &mysql::engine(), &postgres::engine(),
                                      &sqlite::engine()};
  return kEngines;
}

const Engine* find_engine(std::string_view name) {
  const auto found = std::ranges::find_if(
      all(), [&](const Engine* engine) { return types::goes_by(engine->type(), name); });
  return found == all().end() ? nullptr : *found;
}

const Engine* engine_of(std::string_view type, const TypeRegistryMap& types) {
  const auto found = std::ranges::find_if(
      all(), [&](const Engine* engine) { return is_subtype_of(type, engine->name(), types); });
  return found == all().end() ? nullptr : *found;
}

}  // namespace agents::engines
