#pragma once

#include <string_view>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// Which sequences a trial could move for good.
enum class Unshielded { kOthers, kAll };

// Whether the script might draw on one of those, by way of any default, routine, view, trigger,
// rule or cascade. It goes by the words in their code, and is true in doubt.
Result<bool> may_move_sequences(Link& link, std::string_view script, Unshielded which);

}  // namespace agents::engines::postgres
