#pragma once

#include <string>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// Whether a statement with that tag, such as "ALTER TABLE", would fire one.
Result<bool> fires_event_trigger(Link& link, const std::string& tag);

}  // namespace agents::engines::postgres
