#include "engines/postgres/sql/values.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::postgres {

std::string string_constant(std::string_view text, std::string_view charset) {
  const bool is_plain_utf8 = charset.empty() && is_utf8(text);
  std::string body;
  bool has_escapes = false;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_unprintable = byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_plain_utf8);
    has_escapes = has_escapes || is_unprintable || c == '\\';
    if (c == '\n') {
      body += "\\n";
    } else if (is_unprintable) {
      body += fmt::format("\\x{:02x}", byte);
    } else {
      body.append(c == '\\' || c == '\'' ? 2 : 1, c);
    }
  }
  return (has_escapes ? "E'" : "'") + body + "'";
}

std::string constant_of(std::string_view field, const rows::Column& column) {
  const std::optional<std::string> value = rows::decode_field(field);
  return value ? string_constant(*value, column.charset) : "NULL";
}

Result<void> write_array(std::string_view first, std::string_view line,
                         const std::vector<std::size_t>& columns, const ArraySink& sink) {
  constexpr std::size_t kSliceBytes = std::size_t{256} << 10U;
  std::string array = fmt::format("{{\"{}\"", first);
  const std::vector<std::string_view> fields = split(line, '\t');
  for (const std::size_t column : columns) {
    std::string_view field = fields.at(column);
    if (field == "\\N") {
      array += ",NULL";
      continue;
    }
    array += ",\"";
    while (!field.empty()) {
      if (array.size() >= kSliceBytes) {
        TRY(sink(array, false));
        array.clear();
      }
      const std::string slice = rows::decode_front(field, kSliceBytes);
      array += replace_all(replace_all(slice, "\\", "\\\\"), "\"", "\\\"");
    }
    array += '"';
  }
  array += '}';
  return sink(array, true);
}

// The cast from text to regclass and its kin takes no bare number, but the one from bpchar does.
std::string value_at(std::size_t place, const std::string& type) {
  return fmt::format("source.fields[{}]{}::{}", place + 2,
                     type.starts_with("reg") ? "::bpchar" : "", type);
}

}  // namespace agents::engines::postgres
