// The one list of engines.

#include <algorithm>
#include <array>

#include "engines/dialects.hpp"
#include "engines/duckdb/engine.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/engine.hpp"
#include "engines/mysql/engine.hpp"
#include "engines/mysql/sql/dialect.hpp"
#include "engines/postgres/engine.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/sqlite/client/values.hpp"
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

std::optional<sql::Dialect> find_dialect(std::string_view type, const TypeRegistryMap& types) {
  for (const auto& [engine, dialect] : {std::pair{"duckdb", &duckdb::kDialect},
                                        {"mysql", &mysql::kDialect},
                                        {"postgres", &postgres::kDialect},
                                        {"sqlite", &sqlite::kDialect}}) {
    if (is_subtype_of(type, engine, types)) return *dialect;
  }
  return std::nullopt;
}

}  // namespace agents::engines
