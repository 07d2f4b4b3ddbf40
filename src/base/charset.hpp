#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace agents {

// Nothing if the bytes are not text in that character set, or it is unknown. Databases' spellings
// of its name, such as "WIN1252" and "EUC_JP", are understood.
[[nodiscard]] std::optional<std::string> convert_to_utf8(std::string_view input,
                                                         std::string_view charset);

}  // namespace agents
