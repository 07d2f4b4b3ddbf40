#pragma once

#include <string>
#include <string_view>

namespace agents::engines::mysql {

// The bytes as a string of that character set. It needs a sql_mode with backslash escapes.
void append_string(std::string& sql, std::string_view character_set, std::string_view bytes);

}  // namespace agents::engines::mysql
