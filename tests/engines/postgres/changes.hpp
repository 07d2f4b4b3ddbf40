#pragma once

#include <string>

#include "engines/postgres/database.hpp"
#include "support/history.hpp"

namespace agents::test {

// Makes one random change to a database that began as every_kind_of_object(), and says which. It
// draws again if the server finds that a statement does not fit; any other error throws.
std::string change_at_random(const World& world, const PostgresDatabase& database, Dice& dice,
                             bool alters_roles = true);

}  // namespace agents::test
