#pragma once

#include <string>
#include <vector>

#include "agents/diagnosis.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

[[nodiscard]] std::string render_diagnoses(const std::vector<Diagnosis>& diagnoses, Style style);
// Indented, each with its fix.
[[nodiscard]] std::string render_findings(const std::vector<Finding>& findings, Style style);
void write_finding(JsonWriter& json, const Finding& finding);
void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis);

}  // namespace agents::output
