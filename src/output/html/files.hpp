#pragma once

#include <cstddef>

#include "agents/changes.hpp"
#include "output/changes.hpp"
#include "output/html/entries.hpp"
#include "output/html/markup.hpp"

namespace agents::output::html {

[[nodiscard]] Entry entry_of(const FileChange& file, Detail detail, std::size_t room);

// A resource's changed paths, each with its lines or its database, then its git repositories.
[[nodiscard]] Html render_files(const ResourceChanges& changes, Detail detail, std::size_t room);

}  // namespace agents::output::html
