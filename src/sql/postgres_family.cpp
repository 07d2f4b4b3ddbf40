#include "sql/postgres_family.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::sql {
namespace {

std::string action_of(std::string_view code) {
  if (code == "c") return "CASCADE";
  if (code == "r") return "RESTRICT";
  if (code == "n") return "SET NULL";
  return code == "d" ? "SET DEFAULT" : "NO ACTION";
}

}  // namespace

std::string PostgresFamilyMetadata::literal(std::string_view text) {
  return "E" + Dialect{.backslash_escapes = true}.literal(text);
}

Result<Records> PostgresFamilyMetadata::look_up(std::string_view query, const Scope& scope,
                                                std::string_view name) const {
  const std::string schema_text = literal(scope.schema);
  const std::string name_text = literal(name);
  const std::string relation = fmt::format(
      "(SELECT r.oid FROM pg_class r JOIN pg_namespace s ON s.oid = r.relnamespace"
      " WHERE s.nspname = {} AND r.relname = {})",
      schema_text, name_text);
  return lookup_(fmt::format(fmt::runtime(query), fmt::arg("schema", schema_text),
                             fmt::arg("name", name_text), fmt::arg("relation", relation)));
}

Result<Scope> PostgresFamilyMetadata::resolve(const Scope& scope) {
  const Record current = TRY(look_up("SELECT current_database(), current_schema()")).at(0);
  return Scope{current[0], scope.schema.empty() ? current[1] : scope.schema};
}

Result<std::vector<meta::Database>> PostgresFamilyMetadata::databases() {
  std::vector<meta::Database> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT datname, shobj_description(oid, 'pg_database'), pg_encoding_to_char(encoding), datcollate
    FROM pg_database
    WHERE datallowconn AND (NOT datistemplate OR datname = current_database()))sql"))) {
    found.push_back({row[0], row[1], row[2], row[3]});
  }
  return found;
}

Result<std::vector<meta::Schema>> PostgresFamilyMetadata::schemas(const Scope& /*scope*/) {
  std::vector<meta::Schema> found;
  for (const Record& row : TRY(look_up("SELECT nspname FROM pg_namespace"))) {
    found.push_back({row[0], row[0].starts_with("pg_") || row[0] == "information_schema"});
  }
  return found;
}

Result<std::vector<meta::Object>> PostgresFamilyMetadata::tables(const Scope& scope) {
  return as_objects(TRY(look_up(R"sql(
    SELECT relname, CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED_VIEW'
                    ELSE 'TABLE' END, obj_description(c.oid, 'pg_class'), ''
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = {schema} AND relkind IN ('r', 'p', 'f', 'v', 'm'))sql",
                                scope)));
}

Result<std::vector<meta::Object>> PostgresFamilyMetadata::routines(const Scope& scope) {
  return as_objects(TRY(look_up(R"sql(
    SELECT proname, CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END,
           obj_description(p.oid, 'pg_proc'), pg_get_function_identity_arguments(p.oid)
    FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE nspname = {schema} AND prokind IN ('f', 'p'))sql",
                                scope)));
}

Result<std::vector<ColumnInfo>> PostgresFamilyMetadata::columns(const Scope& scope,
                                                                std::string_view table) {
  std::vector<ColumnInfo> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT attname, format_type(atttypid, atttypmod), attnotnull,
           EXISTS (SELECT 1 FROM pg_constraint
                   WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)),
           pg_get_expr(adbin, adrelid), attidentity <> '', attgenerated <> '',
           col_description(attrelid, attnum),
           information_schema._pg_numeric_precision(atttypid, atttypmod),
           information_schema._pg_numeric_scale(atttypid, atttypmod),
           information_schema._pg_char_max_length(atttypid, atttypmod),
           (SELECT collname FROM pg_collation WHERE oid = attcollation AND collname <> 'default')
    FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid = {relation} AND attnum > 0 AND NOT attisdropped ORDER BY attnum)sql",
                                       scope, table))) {
    const bool generated = is_true(row[6]);
    found.push_back({.name = row[0],
                     .type = row[1],
                     .nullable = !is_true(row[2]),
                     .default_value = default_from(generated ? "" : row[4]),
                     .auto_increment = is_true(row[5]) || row[4].starts_with("nextval("),
                     .generated = generated,
                     .primary_key = is_true(row[3]),
                     .comment = row[7],
                     .precision = parse_integer(row[8]),
                     .scale = parse_integer(row[9]),
                     .length = parse_integer(row[10]),
                     .collation = row[11]});
  }
  return found;
}

Result<std::vector<IndexInfo>> PostgresFamilyMetadata::indexes(const Scope& scope,
                                                               std::string_view table) {
  std::vector<IndexInfo> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT relname, indisunique, indisprimary, pg_get_expr(indpred, indrelid, true), amname,
           obj_description(c.oid, 'pg_class'), place > indnkeyatts, attname IS NULL,
           coalesce(attname::text, pg_get_indexdef(indexrelid, place, true))
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
    CROSS JOIN generate_series(1, indnatts::int) place
    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place - 1]
    WHERE indrelid = {relation} ORDER BY relname, place)sql",
                                       scope, table))) {
    if (found.empty() || found.back().name != row[0]) {
      found.push_back({.name = row[0],
                       .unique = is_true(row[1]),
                       .primary = is_true(row[2]),
                       .filter = row[3],
                       .type = row[4],
                       .comment = row[5]});
    }
    if (is_true(row[6])) {
      found.back().included_columns.push_back(row[8]);
    } else {
      found.back().columns.push_back(row[8]);
      found.back().expressions.push_back(is_true(row[7]));
    }
  }
  return found;
}

// A key that refers to a partitioned table has a hidden twin for each partition.
Result<std::vector<ForeignKeyInfo>> PostgresFamilyMetadata::foreign_keys(const Scope& scope,
                                                                         std::string_view table) {
  std::vector<ForeignKeyInfo> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT conname, nspname, relname, confupdtype, confdeltype, ours.attname, theirs.attname
    FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid
    JOIN pg_namespace n ON n.oid = relnamespace
    CROSS JOIN generate_subscripts(conkey, 1) place
    JOIN pg_attribute ours ON ours.attrelid = conrelid AND ours.attnum = conkey[place]
    JOIN pg_attribute theirs ON theirs.attrelid = confrelid AND theirs.attnum = confkey[place]
    WHERE conrelid = {relation} AND contype = 'f'
      AND conparentid NOT IN (SELECT oid FROM pg_constraint WHERE conrelid = k.conrelid)
    ORDER BY conname, place)sql",
                                       scope, table))) {
    if (found.empty() || found.back().name != row[0]) {
      found.push_back({.referenced_table = row[2],
                       .on_update = action_of(row[3]),
                       .on_delete = action_of(row[4]),
                       .name = row[0],
                       .referenced_schema = row[1]});
    }
    found.back().columns.push_back(row[5]);
    found.back().referenced_columns.push_back(row[6]);
  }
  return found;
}

Result<std::vector<TriggerInfo>> PostgresFamilyMetadata::triggers(const Scope& scope,
                                                                  std::string_view table) {
  std::vector<TriggerInfo> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT tgname, concat_ws(' OR ', CASE WHEN tgtype & 4 > 0 THEN 'INSERT' END,
                             CASE WHEN tgtype & 16 > 0 THEN 'UPDATE' END,
                             CASE WHEN tgtype & 8 > 0 THEN 'DELETE' END,
                             CASE WHEN tgtype & 32 > 0 THEN 'TRUNCATE' END),
           CASE tgtype & 66 WHEN 2 THEN 'BEFORE' WHEN 64 THEN 'INSTEAD OF' ELSE 'AFTER' END,
           pg_get_triggerdef(oid, true)
    FROM pg_trigger WHERE tgrelid = {relation} AND NOT tgisinternal)sql",
                                       scope, table))) {
    found.push_back({.name = row[0], .timing = row[2], .event = row[1], .definition = row[3]});
  }
  return found;
}

Result<std::vector<meta::Constraint>> PostgresFamilyMetadata::constraints(const Scope& scope,
                                                                          std::string_view table) {
  std::vector<meta::Constraint> found;
  for (const Record& row : TRY(look_up(R"sql(
    SELECT conname, CASE contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE'
                    WHEN 'f' THEN 'FOREIGN KEY' WHEN 'c' THEN 'CHECK' ELSE 'EXCLUDE' END,
           pg_get_constraintdef(k.oid, true), condeferrable, condeferred, convalidated, attname
    FROM pg_constraint k LEFT JOIN generate_subscripts(conkey, 1) place ON true
    LEFT JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[place]
    WHERE conrelid = {relation} AND contype IN ('p', 'u', 'f', 'c', 'x')
      AND conparentid NOT IN (SELECT oid FROM pg_constraint WHERE conrelid = k.conrelid)
    ORDER BY conname, place)sql",
                                       scope, table))) {
    if (found.empty() || found.back().name != row[0]) {
      found.push_back(
          {row[0], row[1], row[2], {}, is_true(row[3]), is_true(row[4]), is_true(row[5])});
    }
    if (!row[6].empty()) found.back().columns.push_back(row[6]);
  }
  return found;
}

Result<std::vector<std::string>> PostgresFamilyMetadata::data_types() {
  return first_column(TRY(look_up(R"sql(
    SELECT format_type(oid, NULL) FROM pg_type
    WHERE typtype IN ('b', 'd', 'e', 'r', 'm') AND typcategory NOT IN ('A', 'Z')
      AND pg_type_is_visible(oid))sql")));
}

// Routines that share a name are all shown.
Result<std::string> PostgresFamilyMetadata::source(const Scope& scope, const meta::Object& object,
                                                   std::string_view table) {
  std::string_view query;
  if (object.type.ends_with("VIEW")) {
    query = R"sql(
      SELECT concat('CREATE ', CASE relkind WHEN 'm' THEN 'MATERIALIZED' ELSE 'OR REPLACE' END,
                    ' VIEW ', quote_ident({schema}), '.', quote_ident(relname),
                    ' WITH (' || array_to_string(reloptions, ', ') || ')', E' AS\n',
                    rtrim(pg_get_viewdef(oid, true), ';')), ''
      FROM pg_class WHERE oid = {relation} AND relkind IN ('v', 'm'))sql";
  } else if (object.type == "FUNCTION" || object.type == "PROCEDURE") {
    query = R"sql(
      SELECT rtrim(pg_get_functiondef(p.oid), E'\n'), ''
      FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
      WHERE nspname = {schema} AND proname = {name} AND prokind IN ('f', 'p')
      ORDER BY pg_get_function_identity_arguments(p.oid))sql";
  } else if (object.type == "TRIGGER") {
    query = R"sql(
      SELECT pg_get_triggerdef(t.oid, true), relname
      FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid
      JOIN pg_namespace n ON n.oid = relnamespace
      WHERE nspname = {schema} AND tgname = {name} AND NOT tgisinternal ORDER BY relname)sql";
  } else if (object.type == "SEQUENCE") {
    query = R"sql(
      SELECT concat('CREATE SEQUENCE ', quote_ident({schema}), '.', quote_ident({name}), ' AS ',
                    seqtypid::regtype, ' INCREMENT ', seqincrement, ' MINVALUE ', seqmin,
                    ' MAXVALUE ', seqmax, ' START ', seqstart, ' CACHE ', seqcache,
                    CASE WHEN seqcycle THEN ' CYCLE' END), ''
      FROM pg_sequence WHERE seqrelid = {relation})sql";
  } else {
    return Metadata::source(scope, object, table);
  }
  std::vector<std::string> statements;
  for (const Record& row : TRY(look_up(query, scope, object.name))) {
    if (table.empty() || row[1].empty() || row[1] == table) statements.push_back(row[0] + ";");
  }
  return join(statements, "\n\n");
}

}  // namespace agents::sql
