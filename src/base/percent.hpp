#pragma once

#include <string>
#include <string_view>

namespace agents {

// As a part of a URL. Those of the characters in `kept` stay as they are.
[[nodiscard]] std::string percent_encoded(std::string_view text, std::string_view kept = {});

// The same for every byte but letters, digits and those in `kept`.
[[nodiscard]] std::string strictly_encoded(std::string_view text, std::string_view kept = "-._~");

// A part of a URL with each %XX turned into its byte. A stray '%' stands for itself.
[[nodiscard]] std::string percent_decoded(std::string_view text);

}  // namespace agents
