#include "engines/postgres/schema/names.hpp"

#include "base/text.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::postgres {
namespace {

std::string shown(std::string_view part) {
  const bool misleading = part.starts_with('"') || contains(part, '.');
  return misleading ? kDialect.quote(part) : std::string(part);
}

}  // namespace

std::string display_name(std::string_view schema, std::string_view name) {
  return schema == "public" ? shown(name) : shown(schema) + "." + shown(name);
}

std::string schema_in(std::string_view display_name) {
  std::string schema(display_name.substr(0, display_name.find('.')));
  std::size_t length = schema.size();
  if (display_name.starts_with('"')) {
    const sql::Token quoted = sql::tokenize(display_name, kDialect).front();
    schema = quoted.spelled();
    length = quoted.text.size();
  }
  return length == display_name.size() ? "public" : schema;
}

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t kShown = 10;
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    if (parts.size() < kShown) parts.push_back(quote(name));
  }
  const std::size_t more = names.size() - parts.size();
  return join(parts, ", ") + (more == 0 ? "" : " and " + with_commas(more) + " more");
}

std::string qualified_name(std::string_view schema, std::string_view name) {
  return kDialect.quote(schema) + "." + kDialect.quote(name);
}

}  // namespace agents::engines::postgres
