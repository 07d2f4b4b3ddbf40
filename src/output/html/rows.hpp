#pragma once

#include <cstddef>
#include <functional>

#include "agents/changes.hpp"
#include "output/html/markup.hpp"

namespace agents::output::html {

// Gives what stands beside a row's sign.
using RowMargin = std::function<Html(const RowChange&)>;

// A grid each for the deleted, the inserted and the updated rows.
[[nodiscard]] Html render_rows(const TableChange& table, std::size_t room,
                               const RowMargin& margin = {});

[[nodiscard]] Html render_value(const Value& value);

}  // namespace agents::output::html
