#pragma once

#include <string>
#include <string_view>

namespace agents {

// As a part of a URL. Those of the characters in `kept` stay as they are.
[[nodiscard]] std::string percent_encoded(std::string_view text, std::string_view kept = {});

// A part of a URL with each %XX turned into its byte. A stray '%' stands for itself.
[[nodiscard]] std::string percent_decoded(std::string_view text);

}  // namespace agents
