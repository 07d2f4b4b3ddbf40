#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agents/workspace.hpp"
#include "sql/dialect.hpp"

namespace agents::workspace {

// One row, as a user names it.
struct RowName {
  std::string table;
  std::vector<std::string> key;  // The values, as text.
};

// What a step did to the row, by a query of the states before and after it. Nothing if it is the
// same in both. This is for a step that changed more rows than a diff should hold.
Result<std::optional<RowChange>> look_up_change(const ResourceHandle& resource,
                                                const sql::Dialect& dialect, const StepInfo& step,
                                                const RowName& row, const Context& context);

}  // namespace agents::workspace
