#include "engines/mysql/client/result_shape.hpp"

#include <mysql.h>

#include <span>

namespace agents::engines::mysql {
namespace {

using rows::ValueKind;

constexpr unsigned kBinaryCharacterSet = 63;

struct Type {
  const char* name = "";
  ValueKind kind = ValueKind::kText;
};

Type type_of(const MYSQL_FIELD& field) {
  using enum ValueKind;
  const auto string = [&](const char* of_text, const char* of_bytes) {
    return field.charsetnr == kBinaryCharacterSet ? Type{of_bytes, kBytes} : Type{of_text};
  };
  if ((field.flags & ENUM_FLAG) != 0) return {"ENUM"};
  if ((field.flags & SET_FLAG) != 0) return {"SET"};
  switch (field.type) {
    case MYSQL_TYPE_TINY: return {"TINYINT", kInteger};
    case MYSQL_TYPE_SHORT: return {"SMALLINT", kInteger};
    case MYSQL_TYPE_INT24: return {"MEDIUMINT", kInteger};
    case MYSQL_TYPE_LONG: return {"INT", kInteger};
    case MYSQL_TYPE_LONGLONG: return {"BIGINT", kInteger};
    case MYSQL_TYPE_YEAR: return {"YEAR", kInteger};
    case MYSQL_TYPE_FLOAT: return {"FLOAT", kReal};
    case MYSQL_TYPE_DOUBLE: return {"DOUBLE", kReal};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return {"DECIMAL"};
    case MYSQL_TYPE_DATE: return {"DATE"};
    case MYSQL_TYPE_TIME: return {"TIME"};
    case MYSQL_TYPE_DATETIME: return {"DATETIME"};
    case MYSQL_TYPE_TIMESTAMP: return {"TIMESTAMP"};
    case MYSQL_TYPE_JSON: return {"JSON"};
    case MYSQL_TYPE_NULL: return {"NULL"};
    case MYSQL_TYPE_BIT: return {"BIT", kBytes};
    case MYSQL_TYPE_GEOMETRY: return {"GEOMETRY", kBytes};
    case MYSQL_TYPE_STRING: return string("CHAR", "BINARY");
    case MYSQL_TYPE_VARCHAR:
    case MYSQL_TYPE_VAR_STRING: return string("VARCHAR", "VARBINARY");
    default: return string("TEXT", "BLOB");
  }
}

}  // namespace

ResultShape ResultShape::of(const st_mysql_field* fields, unsigned count) {
  ResultShape shape;
  for (const MYSQL_FIELD& field : std::span(fields, count)) {
    const Type type = type_of(field);
    const bool is_unsigned = type.kind == ValueKind::kInteger && field.type != MYSQL_TYPE_YEAR &&
                             (field.flags & UNSIGNED_FLAG) != 0;
    shape.columns.names.emplace_back(field.name);
    shape.columns.types.push_back(std::string(type.name) + (is_unsigned ? " UNSIGNED" : ""));
    shape.kinds.push_back(type.kind);
  }
  return shape;
}

}  // namespace agents::engines::mysql
