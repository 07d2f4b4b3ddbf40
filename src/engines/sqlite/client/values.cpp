#include "engines/sqlite/client/values.hpp"

#include <sqlite3.h>

namespace agents::engines::sqlite {

void read_value(const sqlite_api::Statement& statement, int column, Value& value) {
  switch (sqlite3_column_type(statement.handle(), column)) {
    case SQLITE_INTEGER: value = statement.integer(column); break;
    case SQLITE_FLOAT: value = sqlite3_column_double(statement.handle(), column); break;
    case SQLITE_BLOB: value = Bytes{statement.text(column)}; break;
    case SQLITE_TEXT:
      if (auto* text = std::get_if<std::string>(&value)) {
        *text = statement.view(column);
      } else {
        value = statement.text(column);
      }
      break;
    default: value = Null{};
  }
}

void read_row(const sqlite_api::Statement& statement, int first, Row& row) {
  row.resize(static_cast<std::size_t>(sqlite3_column_count(statement.handle()) - first));
  for (int column = first; Value & value : row) read_value(statement, column++, value);
}

}  // namespace agents::engines::sqlite
