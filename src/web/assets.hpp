#pragma once

#include <string_view>

// The files of web/assets, which the build puts into the program.
namespace agents::web {

[[nodiscard]] std::string_view style_source();
[[nodiscard]] std::string_view script_source();
[[nodiscard]] std::string_view icon_source();

}  // namespace agents::web
