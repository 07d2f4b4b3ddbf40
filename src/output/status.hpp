#pragma once

#include <string>

#include "agents/status.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

// "Nothing needs attention", "2 things need attention".
[[nodiscard]] std::string status_headline(const Status& status);
[[nodiscard]] std::string render_status(const Status& status, Style style);
// As members of an object.
void write_status(JsonWriter& json, const Status& status);

}  // namespace agents::output
