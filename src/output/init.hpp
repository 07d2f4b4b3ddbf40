#pragma once

#include <string>

#include "agents/project.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

[[nodiscard]] std::string render_plan(const InitPlan& plan, Style style);
[[nodiscard]] std::string render_steps_for_person(const InitResult& result, Style style);

void write_members(JsonWriter& json, const InitPlan& plan);
void write_members(JsonWriter& json, const InitResult& result);

}  // namespace agents::output
