#include "engines/duckdb/merge/fields.hpp"

#include "engines/duckdb/checkpoint/projection.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::size_t kDigestDigits = 32;

bool is_real(std::string_view type) {
  return type == "FLOAT" || type == "DOUBLE";
}

bool is_told_by_text(std::string_view type) {
  if (type.starts_with("ENUM(")) return type.ends_with(')');
  return type == "VARCHAR" || (compares_exactly(type) && !type.starts_with("TIMESTAMP"));
}

}  // namespace

std::string field_of(const std::string& value, const std::string& type) {
  if (type == "BLOB") return fmt::format("('\\x' || hex({}))", value);
  std::string text = fmt::format("(CAST({} AS VARCHAR) COLLATE \"binary\")", value);
  if (is_told_by_text(type)) return text;
  if (is_real(type)) return fmt::format("(md5({}::BIT::VARCHAR) || {})", value, text);
  // The text hides the members of unions and the types in variants; the key hides a zero's sign.
  return fmt::format("(md5(create_sort_key({}, 'ASC NULLS LAST')) || {})", value, text);
}

std::optional<std::string> value_from(const std::string& field, const std::string& type) {
  if (type == "BLOB") return fmt::format("unhex({}[3:])", field);
  if (!is_told_by_text(type)) return std::nullopt;
  return fmt::format("CAST({} AS {})", field, type);
}

Value shown_value(std::string_view field, const std::string& type) {
  using rows::ValueKind;
  std::optional<std::string> text = rows::decode_field(field);
  if (!text) return {};
  if (!is_told_by_text(type)) text->erase(0, kDigestDigits);
  if (type == "BOOLEAN") return *text == "true";
  if (type == "BLOB") return rows::to_value(ValueKind::kHexBytes, *text);
  if (is_real(type)) return rows::to_value(ValueKind::kReal, *text);
  const bool is_integer = type.ends_with("INT") || type.ends_with("INTEGER");
  return rows::to_value(is_integer ? ValueKind::kInteger : ValueKind::kText, *text);
}

std::string value_at(std::size_t place) {
  return fmt::format("v{}", place);
}

std::string stored_rows(const Table& table) {
  std::string columns;
  for (std::size_t i = 0, place = 0; i < table.info.columns.size(); ++i) {
    if (table.info.columns[i].generated) continue;
    columns += fmt::format(", {} AS {}", column_at(i), value_at(place++));
  }
  return fmt::format("(SELECT rowid AS id{} FROM {})", columns, source_of(table));
}

}  // namespace agents::engines::duckdb
