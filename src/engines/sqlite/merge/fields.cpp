#include "engines/sqlite/merge/fields.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/charset.hpp"
#include "base/errors.hpp"
#include "rows/long_values.hpp"
#include "rows/merge/table_source.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::sqlite {
namespace {

void append_value(sqlite3_stmt* row, int column, FieldType text, std::string& line) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_NULL) {
    line += rows::kNullField;
  } else if (type == SQLITE_INTEGER) {
    line += static_cast<char>(FieldType::kInteger);
    line += std::to_string(sqlite3_column_int64(row, column));
  } else if (type == SQLITE_FLOAT) {
    line += static_cast<char>(FieldType::kReal);
    line += fmt::format("{}", sqlite3_column_double(row, column));
  } else {
    line += static_cast<char>(type == SQLITE_BLOB ? FieldType::kBlob : text);
    const auto* start = static_cast<const char*>(sqlite3_column_blob(row, column));
    // Asking for the size in another encoding would convert the text.
    const int size = text == FieldType::kUtf8 ? sqlite3_column_bytes(row, column)
                                              : sqlite3_column_bytes16(row, column);
    rows::append_field(line, std::string_view(start, static_cast<std::size_t>(size)));
  }
}

// The field's content after `start`. SQLite takes the buffer over, so a long one is not copied.
int bind_bytes(sqlite3_stmt* statement, int index, std::string_view field,
               std::optional<unsigned char> encoding, std::string_view start = {}) {
  auto* const buffer = static_cast<char*>(sqlite3_malloc64(start.size() + field.size()));
  if (buffer == nullptr) return SQLITE_NOMEM;
  std::size_t size = start.copy(buffer, start.size());
  for (field.remove_prefix(1); !field.empty();) {
    const std::string slice = rows::decode_front(field, rows::kLongValueBytes);
    size += slice.copy(buffer + size, slice.size());
  }
  return encoding ? sqlite3_bind_text64(statement, index, buffer, size, sqlite3_free, *encoding)
                  : sqlite3_bind_blob64(statement, index, buffer, size, sqlite3_free);
}

int bind_content(sqlite3_stmt* statement, int index, std::string_view field) {
  switch (type_of_field(field)) {
    case FieldType::kNull: break;
    case FieldType::kInteger:
      return sqlite3_bind_int64(statement, index, std::get<std::int64_t>(value_in(field)));
    case FieldType::kReal:
      return sqlite3_bind_double(statement, index, std::get<double>(value_in(field)));
    case FieldType::kBlob: return bind_bytes(statement, index, field, std::nullopt);
    case FieldType::kUtf8: return bind_bytes(statement, index, field, SQLITE_UTF8);
    // SQLite takes one byte-order mark off, which must not be the text's own.
    case FieldType::kUtf16le:
      return bind_bytes(statement, index, field, SQLITE_UTF16LE, "\xff\xfe");
    case FieldType::kUtf16be:
      return bind_bytes(statement, index, field, SQLITE_UTF16BE, "\xfe\xff");
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

std::string content_of(std::string_view field) {
  return rows::decode_field(field.substr(1)).value_or("");
}

Value value_in(std::string_view field) {
  const auto converted = [&](std::string_view charset) -> Value {
    if (auto text = convert_to_utf8(content_of(field), charset)) return std::move(*text);
    return Bytes{content_of(field)};
  };
  switch (type_of_field(field)) {
    case FieldType::kNull: break;
    case FieldType::kInteger: return rows::to_value(rows::ValueKind::kInteger, field.substr(1));
    case FieldType::kReal: return rows::to_value(rows::ValueKind::kReal, field.substr(1));
    case FieldType::kBlob: return Bytes{content_of(field)};
    case FieldType::kUtf8: return content_of(field);
    case FieldType::kUtf16le: return converted("UTF-16LE");
    case FieldType::kUtf16be: return converted("UTF-16BE");
  }
  return {};
}

Result<FieldType> text_type_of(const sqlite_api::Database& database) {
  const std::string encoding = TRY(database.text("PRAGMA encoding"));
  if (encoding == "UTF-8") return FieldType::kUtf8;
  return encoding == "UTF-16le" ? FieldType::kUtf16le : FieldType::kUtf16be;
}

void read_fields(const sqlite_api::Statement& row, int first, FieldType text, std::string& line) {
  line.clear();
  const int count = sqlite3_column_count(row.handle());
  for (int column = first; column < count; ++column) {
    if (column > first) line += '\t';
    append_value(row.handle(), column, text, line);
  }
}

Result<void> bind_field(const sqlite_api::Statement& statement, int index, std::string_view field) {
  if (bind_content(statement.handle(), index, field) == SQLITE_OK) return {};
  return sqlite_api::last_error(sqlite3_db_handle(statement.handle()));
}

}  // namespace agents::engines::sqlite
