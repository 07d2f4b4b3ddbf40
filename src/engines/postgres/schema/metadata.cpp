#include "engines/postgres/schema/metadata.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/schema.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/postgres_family.hpp"

namespace agents::engines::postgres {
namespace {

// What belongs to a table besides its definition. Those of rank 0 must exist before it.
constexpr std::string_view kBelongings = R"sql(
  SELECT 0, format('CREATE SEQUENCE IF NOT EXISTS %s AS %s', objid::regclass, seqtypid::regtype)
  FROM pg_depend JOIN pg_sequence ON seqrelid = objid
  WHERE classid = 'pg_class'::regclass AND refobjid = {relation} AND deptype = 'a'
  UNION ALL
  SELECT 1, replace(pg_get_indexdef(indexrelid, 0, true), ' ON ONLY ', ' ON ')
  FROM pg_index JOIN pg_class c ON c.oid = indexrelid
  WHERE indrelid = {relation} AND NOT relispartition AND NOT EXISTS (
    SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
  UNION ALL
  SELECT 2, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
                   pg_get_constraintdef(oid, true))
  FROM pg_constraint WHERE conrelid = {relation} AND contype = 'f' AND conparentid = 0
  UNION ALL
  SELECT 3, pg_get_triggerdef(oid, true)
  FROM pg_trigger WHERE tgrelid = {relation} AND NOT tgisinternal AND tgparentid = 0
  UNION ALL
  SELECT 4, format('COMMENT ON %s %s IS %L', upper(replace(type, 'table ', '')), identity,
                   description)
  FROM pg_description, pg_identify_object(classoid, objoid, objsubid)
  WHERE classoid = 'pg_class'::regclass AND objoid = {relation}
    AND type IN ('table', 'table column', 'view', 'materialized view')
  ORDER BY 1, 2)sql";

class PostgresMetadata final : public sql::PostgresFamilyMetadata {
 public:
  explicit PostgresMetadata(Link& link)
      : PostgresFamilyMetadata(kDialect,
                               [&link](const std::string& query) { return link.query(query); }),
        link_(link) {}

  Result<std::string> table_ddl(const sql::Scope& scope, std::string_view table) override {
    const std::string oid = sql::first_field(TRY(look_up(
        "SELECT oid FROM pg_class WHERE oid = {relation} AND relkind IN ('r', 'p', 'f', 'v', 'm')",
        scope, table)));
    if (oid.empty()) return {};
    std::vector<std::string> statements = {TRY(read_definition(link_, oid))};
    for (const Record& row : TRY(look_up(kBelongings, scope, table))) {
      statements.insert(statements.end() - (row[0] == "0" ? 1 : 0), row[1]);
    }
    return join(statements, ";\n") + ";";
  }

 private:
  Link& link_;
};

}  // namespace

std::unique_ptr<sql::Metadata> make_metadata(Link& link) {
  return std::make_unique<PostgresMetadata>(link);
}

}  // namespace agents::engines::postgres
