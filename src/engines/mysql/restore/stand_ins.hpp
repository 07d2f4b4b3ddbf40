#pragma once

#include <string>
#include <string_view>

#include "engines/mysql/client/link.hpp"

// What a restore builds beside the user's objects, under names of one form. None is bound to an
// object of the user's, and no listing or checkpoint has them, so those that a killed restore
// leaves do no harm until the next one drops them.
namespace agents::engines::mysql {

[[nodiscard]] std::string new_stand_in_name();
[[nodiscard]] bool is_stand_in(std::string_view name);

// Drops all that the database has. Only one restore may be under way.
Result<void> drop_stand_ins(Link& link);

}  // namespace agents::engines::mysql
