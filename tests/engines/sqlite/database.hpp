#pragma once

#include "support/database.hpp"

namespace agents::test {

[[nodiscard]] std::unique_ptr<Database> make_sqlite_database(const World& world, std::string name);

}  // namespace agents::test
