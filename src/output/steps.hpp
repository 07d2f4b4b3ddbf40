#pragma once

#include <string>
#include <vector>

#include "agents/history.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

// A line for each.
[[nodiscard]] std::string render_steps(const std::vector<StepInfo>& steps, Style style);

// "Step 4be1c07a9d52 (run, 2026-01-31 15:05:00): ./migrate.sh"
[[nodiscard]] std::string title_of(const StepInfo& step);
// Says that some of the steps may hold other programs' changes. Empty if none does.
[[nodiscard]] std::string isolation_note(const std::vector<StepInfo>& steps);
// "step 4be1c07a9d52", or "3 steps".
[[nodiscard]] std::string named_steps(const std::vector<std::string>& ids);

void write_step(JsonWriter& json, const StepInfo& step);

}  // namespace agents::output
