#pragma once

#include <cstddef>

#include "agents/changes.hpp"
#include "output/changes.hpp"
#include "output/html/entries.hpp"
#include "output/html/markup.hpp"

namespace agents::output::html {

[[nodiscard]] Entry entry_of(const ObjectChange& object, Detail detail, std::size_t room);

// The changed definitions, then the changed tables.
[[nodiscard]] Html render_database(const DatabaseChanges& changes, Detail detail, std::size_t room);

}  // namespace agents::output::html
