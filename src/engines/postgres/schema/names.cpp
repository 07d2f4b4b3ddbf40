#include "engines/postgres/schema/names.hpp"

#include "base/text.hpp"
#include "engines/postgres/sql/dialect.hpp"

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

std::string qualified_name(std::string_view schema, std::string_view name) {
  return kDialect.quote(schema) + "." + kDialect.quote(name);
}

}  // namespace agents::engines::postgres
