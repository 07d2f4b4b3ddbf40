#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engines/duckdb/schema/tables.hpp"

// A value's field is its text. Where that may not tell two values apart, a digest stands in front.
namespace agents::engines::duckdb {

// An expression for the field of another.
[[nodiscard]] std::string field_of(const std::string& value, const std::string& type);
// The reverse. Nothing if the value cannot be had from the field.
[[nodiscard]] std::optional<std::string> value_from(const std::string& field,
                                                    const std::string& type);
// For display.
[[nodiscard]] Value shown_value(std::string_view field, const std::string& type);

// In the relations of a merge, the stored columns are named by their places among themselves.
[[nodiscard]] std::string value_at(std::size_t place);
// A table as such a relation, with the rowid as `id`.
[[nodiscard]] std::string stored_rows(const Table& table);

}  // namespace agents::engines::duckdb
