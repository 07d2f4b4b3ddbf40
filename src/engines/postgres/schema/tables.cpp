#include "engines/postgres/schema/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/schema/metadata.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/schema.hpp"

namespace agents::engines::postgres {

Result<std::vector<Relation>> list_relations(Link& link) {
  std::vector<Relation> relations;
  for (const Record& row : TRY(link.query(fmt::format(R"sql(
    SELECT c.oid, nspname, relname, CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'f' THEN 'FOREIGN TABLE'
           WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND {})sql",
                                                      kIsUserSchema)))) {
    relations.push_back({row[0], row[1], row[2], display_name(row[1], row[2]), row[3]});
  }
  std::ranges::sort(relations, {}, &Relation::name);
  return relations;
}

const Relation* find_relation(const std::vector<Relation>& relations, std::string_view name) {
  auto found = std::ranges::find(relations, name, &Relation::name);
  if (found == relations.end()) {
    found = std::ranges::find_if(relations, [&](const Relation& relation) {
      return relation.schema == "public" &&
             (name == relation.bare_name || name == "public." + relation.name);
    });
  }
  return found == relations.end() ? nullptr : &*found;
}

Result<TableInfo> describe_relation(Link& link, const Relation& relation) {
  TableInfo table{.name = relation.name,
                  .type = relation.keyword.ends_with("VIEW") ? "view" : "table"};
  table.definition = TRY(read_definition(link, relation.oid));
  TRY(make_metadata(link)->describe({.schema = relation.schema}, relation.bare_name, table,
                                    display_name));
  return table;
}

}  // namespace agents::engines::postgres
