#pragma once

#include <string>
#include <vector>

#include "agents/diagnosis.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

[[nodiscard]] std::string render_diagnoses(const std::vector<Diagnosis>& diagnoses, Style style);
void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis);

}  // namespace agents::output
