#include "engines/mysql/checkpoint/column_format.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/json_values.hpp"
#include "engines/mysql/sql/literals.hpp"

namespace agents::engines::mysql {
namespace {

using rows::ValueKind;

// Text is stored as UTF-8, latin1 aside. If that would not lead back to its bytes, they follow this
// mark.
constexpr char kRawMark = '\xff';

// Unlike CAST, CONVERT is not bound by max_allowed_packet. CONCAT is, and leaves the bare mark.
std::string as_utf8(const std::string& name, const std::string& character_set) {
  return fmt::format(
      "IF(CONVERT(CONVERT({0} USING {1}) USING binary) <=> CONVERT({2} USING binary),"
      " CONVERT({0} USING binary), COALESCE(CONCAT(X'ff', CONVERT({2} USING binary)), X'ff'))",
      fmt::format("CONVERT({} USING utf8mb4)", name), character_set, name);
}

// What the rows that are older than the column hold in it, where that is a constant.
std::optional<std::string> filler_of(const ColumnInfo& column, ValueKind kind) {
  if (!column.default_value) {
    if (column.nullable) return std::nullopt;
    return kind == ValueKind::kInteger || kind == ValueKind::kReal ? "0" : "";
  }
  const std::string& text = *column.default_value;
  if (text.size() < 2 || !text.starts_with('\'')) return text;
  return replace_all(replace_all(text.substr(1, text.size() - 2), "''", "'"), "\\\\", "\\");
}

}  // namespace

ColumnFormat::ColumnFormat(const ColumnInfo& column)
    : stored_{column.name, column.type},
      selection_(quote_name(column.name)),
      character_set_(column.character_set) {
  const sql::Token type{
      .text = std::string_view(column.type).substr(0, column.type.find_first_of("( "))};
  if (type.is_one_of("tinyint smallint mediumint int bigint bit")) {
    stored_.kind = ValueKind::kInteger;
    literal_ = Literal::kNumber;
    if (type.is("bit")) selection_ = "CAST(" + selection_ + " AS UNSIGNED)";
  } else if (type.is("decimal")) {
    literal_ = Literal::kNumber;
  } else if (type.is_one_of("float double")) {
    stored_.kind = ValueKind::kReal;
    literal_ = Literal::kReal;
    // Otherwise the server would round it, to six digits or to the column's scale.
    if (column.type != "double") selection_ += " * 1e0";
  } else if (type.is("json")) {
    literal_ = Literal::kJson;
    json_types_ = json_types_of(selection_);
  } else if (column.character_set == "latin1") {
    stored_.charset = "WIN1252";  // It is common, and converting it would slow the server down.
  } else if (!column.character_set.empty() && column.character_set != "binary") {
    converted_ = !column.character_set.starts_with("utf8");
    if (converted_) selection_ = as_utf8(selection_, column.character_set);
  } else if (!type.is_one_of("date time datetime timestamp year uuid inet4 inet6")) {
    stored_.kind = ValueKind::kBytes;  // Also geometries and vectors.
    literal_ = Literal::kBytes;
  }
  stored_.filler = filler_of(column, stored_.kind);
}

void ColumnFormat::append_literal(std::string& sql, const std::optional<std::string>& value) const {
  if (!value) {
    sql += "NULL";
    return;
  }
  const bool numeric = value->find_first_not_of("0123456789+-.e") == std::string::npos;
  if (literal_ == Literal::kJson) {
    append_json(sql, *value);
  } else if ((literal_ == Literal::kNumber || literal_ == Literal::kReal) && numeric) {
    sql += *value;
    if (literal_ == Literal::kReal && !contains(*value, 'e')) sql += "e0";
  } else {
    std::string_view text = *value;
    const std::string_view introducer = take_introducer(text);
    append_string(sql, introducer, text);
  }
}

void ColumnFormat::append_exact_match(std::string& sql,
                                      const std::optional<std::string>& value) const {
  if (!value) {
    sql += quote_name(stored_.name) + " IS NULL";
  } else if (literal_ == Literal::kBytes) {
    // Geometries and vectors take no other function that gives their bytes.
    sql += fmt::format("HEX({}) = '{}'", selection_, to_upper(to_hex(*value)));
  } else {
    std::string whole = selection_;
    if (literal_ == Literal::kJson) {
      whole += fmt::format(", COALESCE(CONCAT({}, NULLIF({}, '')), '')",
                           text_literal(kJsonTypesMark), json_types_);
    }
    sql += "CAST(CONCAT(" + whole + ") AS BINARY) = ";
    append_string(sql, "binary", *value);
  }
}

bool ColumnFormat::is_cut_off(std::string_view selected) const {
  return converted_ && selected == std::string_view(&kRawMark, 1);
}

bool ColumnFormat::can_be_sliced() const {
  return literal_ == Literal::kBytes || !character_set_.empty();
}

Result<void> ColumnFormat::for_each_slice(std::string_view field, std::size_t size,
                                          const ByteSink& sink) const {
  const std::string_view introducer = take_introducer(field);
  const bool is_utf8 = introducer == "utf8mb4";
  while (!field.empty()) {
    std::string sql = is_utf8 ? "CONVERT(" : "";
    append_string(sql, introducer, rows::decode_front(field, size / 2));  // Escapes may double it.
    if (is_utf8) sql += " USING " + character_set_ + ")";
    TRY(sink(sql));
  }
  return {};
}

std::string_view ColumnFormat::take_introducer(std::string_view& value) const {
  if (literal_ == Literal::kBytes) return "binary";
  if (!stored_.charset.empty()) return "latin1";
  if (!value.starts_with(kRawMark)) return "utf8mb4";
  value.remove_prefix(1);
  return "binary";
}

}  // namespace agents::engines::mysql
