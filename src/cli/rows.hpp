#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "agents/past.hpp"
#include "agents/query.hpp"
#include "cli/console.hpp"

namespace agents::cli {

// Prints a query's result as "table", "csv" or "json". Only the table holds the rows in memory.
[[nodiscard]] std::unique_ptr<RowSink> row_printer(std::string_view format, Console& console,
                                                   const std::optional<Moment>& moment = {});

}  // namespace agents::cli
