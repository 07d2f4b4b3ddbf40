#pragma once

#include <string>
#include <string_view>

#include "agents/value.hpp"
#include "base/sqlite_api.hpp"

// A value as a field of a row's line: `\N`, or a letter for its type and then its exact content.
namespace agents::engines::sqlite {

// Text stays in the encoding of its database, since converting would lose what is not valid there.
enum class FieldType : char {
  kNull = '\\',
  kInteger = 'i',
  kReal = 'r',
  kBlob = 'x',
  kUtf8 = 't',
  kUtf16le = 'l',
  kUtf16be = 'b',
};

[[nodiscard]] inline FieldType type_of_field(std::string_view field) {
  return static_cast<FieldType>(field.front());
}
[[nodiscard]] std::string content_of(std::string_view field);
[[nodiscard]] Value value_in(std::string_view field);

Result<FieldType> text_type_of(const sqlite_api::Database& database);

// Replaces `line` with the statement's present row, from column `first` on.
void read_fields(const sqlite_api::Statement& row, int first, FieldType text, std::string& line);
// The statement must have been reset.
Result<void> bind_field(const sqlite_api::Statement& statement, int index, std::string_view field);

}  // namespace agents::engines::sqlite
