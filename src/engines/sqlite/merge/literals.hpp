#pragma once

#include <string>
#include <string_view>

namespace agents::engines::sqlite {

// An expression that gives exactly the field's value in any version of the `sqlite3` shell.
[[nodiscard]] std::string literal_for(std::string_view field);

}  // namespace agents::engines::sqlite
