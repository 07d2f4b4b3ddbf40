#pragma once

#include <string>
#include <string_view>

#include "agents/guard.hpp"
#include "base/json_writer.hpp"

namespace agents::output {

// A few lines for a model or a person, without a last line break; empty if it is harmless. The ids
// of steps follow `revert`, which is how the reader takes them back.
[[nodiscard]] std::string render_verdict(const Verdict& verdict,
                                         std::string_view revert = "agents revert");

[[nodiscard]] std::string verdict_in_a_line(const Verdict& verdict);

void write_verdict(JsonWriter& json, const Verdict& verdict);

}  // namespace agents::output
