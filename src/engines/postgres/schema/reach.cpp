#include "engines/postgres/schema/reach.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/lexer.hpp"
#include "sql/postgres_family.hpp"

namespace agents::engines::postgres {

Result<Reach> Reach::read(Link& link) {
  Reach reach{.chosen = link.address().schemas};
  for (Record& row :
       TRY(link.query(fmt::format("SELECT nspname FROM pg_namespace n WHERE {} AND NOT {}",
                                  is_chosen_schema(link), kIsOpenSchema)))) {
    reach.closed.push_back(std::move(row[0]));
  }
  std::ranges::sort(reach.closed);
  return reach;
}

bool Reach::covers(std::string_view schema) const {
  return (chosen.empty() || std::ranges::count(chosen, schema) > 0) &&
         !std::ranges::binary_search(closed, schema);
}

bool Reach::covers(const Entry& entry) const {
  if (!entry.schema.empty()) return covers(entry.schema);
  if (entry.type == "SCHEMA") return covers(entry.tag);
  // A comment on a schema, or its privileges.
  return !entry.tag.starts_with("SCHEMA ") ||
         covers(sql::tokenize(entry.tag, kDialect).back().spelled());
}

std::string is_chosen_schema(const Link& link) {
  std::vector<std::string> names = link.address().schemas;
  if (names.empty()) return std::string(kIsUserSchema);
  std::ranges::transform(names, names.begin(), sql::PostgresFamilyMetadata::literal);
  return fmt::format("({} AND n.nspname IN ({}))", kIsUserSchema, join(names, ", "));
}

std::string is_reached_schema(const Link& link) {
  return fmt::format("({} AND {})", is_chosen_schema(link), kIsOpenSchema);
}

std::string is_listed_table(const Link& link) {
  return is_reached_schema(link) + R"sql( AND (has_table_privilege(c.oid, 'DELETE') OR NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))))sql";
}

}  // namespace agents::engines::postgres
