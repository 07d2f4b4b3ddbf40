#include "engines/mysql/sql/literals.hpp"

namespace agents::engines::mysql {

void append_string(std::string& sql, std::string_view character_set, std::string_view bytes) {
  sql.append("_").append(character_set).append("'");
  for (const char byte : bytes) {
    if (byte == '\\' || byte == '\'') sql += '\\';
    sql += byte;
  }
  sql += '\'';
}

}  // namespace agents::engines::mysql
