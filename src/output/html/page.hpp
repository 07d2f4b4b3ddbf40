#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include "agents/changes.hpp"
#include "output/changes.hpp"
#include "output/html/markup.hpp"

namespace agents::output::html {

// How every page starts, in this release and the next, and no other file does.
inline constexpr std::string_view kPageStart = "<!doctype html>\n<!-- agents review page -->\n";

// Parts of the page. Each is empty if it has nothing to say.
[[nodiscard]] Html render_totals(const ChangeSet& changes);
[[nodiscard]] Html render_condition(const ResourceChanges& resource);

// One page that needs no other file and runs no script. Its size is bounded whatever the change;
// its counts are exact. `subtitle` says which two states were compared.
[[nodiscard]] std::string render_page(const ChangeSet& changes, std::string_view subtitle,
                                      Detail detail, std::time_t written);

}  // namespace agents::output::html
