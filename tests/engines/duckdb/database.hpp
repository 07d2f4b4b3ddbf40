#pragma once

#include "support/database.hpp"

namespace agents::test {

// `name` is the file's path in the world.
[[nodiscard]] std::unique_ptr<Database> make_duckdb_database(const World& world, std::string name);

}  // namespace agents::test
