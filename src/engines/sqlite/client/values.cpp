#include "engines/sqlite/client/values.hpp"

#include <sqlite3.h>

namespace agents::engines::sqlite {

void read_row(const sqlite_api::Statement& statement, int first, Row& row) {
  sqlite3_stmt* handle = statement.handle();
  row.resize(static_cast<std::size_t>(sqlite3_column_count(handle) - first));
  int column = first;
  for (Value& value : row) {
    switch (sqlite3_column_type(handle, column)) {
      case SQLITE_INTEGER: value = statement.integer(column); break;
      case SQLITE_FLOAT: value = sqlite3_column_double(handle, column); break;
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
    ++column;
  }
}

}  // namespace agents::engines::sqlite
