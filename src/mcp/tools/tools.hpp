#pragma once

#include <vector>

#include "mcp/tool.hpp"

// Each file of this folder describes a few related tools.
namespace agents::mcp {

[[nodiscard]] std::vector<Tool> reading_tools();
[[nodiscard]] std::vector<Tool> file_tools();
[[nodiscard]] std::vector<Tool> writing_tools();
[[nodiscard]] std::vector<Tool> history_tools();
[[nodiscard]] std::vector<Tool> step_tools();

// The parameters that several tools have.
inline constexpr Parameter kResource{.name = "resource", .required = true};
inline constexpr Parameter kOnly{.name = "resource", .description = "Default: all"};
inline constexpr Parameter kOffset{"offset", Parameter::Type::kCount};
inline constexpr Parameter kRows{"max_rows", Parameter::Type::kCount};
inline constexpr Parameter kAt{.name = "at", .description = "Past: checkpoint, step, time, or 2h"};
inline constexpr Parameter kDryRun{"dry_run", Parameter::Type::kFlag};

}  // namespace agents::mcp
