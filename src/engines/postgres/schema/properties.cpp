#include "engines/postgres/schema/properties.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::postgres {
namespace {

// Each of these gives an object's catalog, id and part, and a text. A property that is as a new
// object has it gives none.

constexpr std::string_view kOwners = R"sql(
  SELECT classid, objid, 0, refobjid::regrole::text FROM pg_shdepend, this
  WHERE deptype = 'o' AND (dbid = this.oid OR (classid, objid) = (this.catalog, this.oid) AND $1)
    AND refobjid::regrole::text <> quote_ident(current_user) AND ($1 OR refobjid <> datdba))sql";

constexpr std::string_view kPrivileges = R"sql(
  SELECT catalog, id, part, coalesce((
    SELECT string_agg(line, E'\n' ORDER BY line) FROM (
      SELECT concat('GRANT ', string_agg(privilege_type, ', ' ORDER BY privilege_type), ' TO ',
        CASE grantee WHEN 0 THEN 'PUBLIC' WHEN owner THEN 'its owner' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
      FROM aclexplode(nullif(acl, '{}')) GROUP BY grantee, is_grantable) lines (line)), 'none')
  FROM (
    SELECT tableoid, oid, 0, relowner, relacl, CASE relkind WHEN 'S' THEN 's' ELSE 'r' END FROM pg_class
    UNION ALL SELECT c.tableoid, c.oid, attnum, relowner, attacl, 'c' FROM pg_attribute
      JOIN pg_class c ON c.oid = attrelid WHERE attacl IS NOT NULL AND NOT attisdropped
    UNION ALL SELECT tableoid, oid, 0, proowner, proacl, 'f' FROM pg_proc
    UNION ALL SELECT tableoid, oid, 0, typowner, typacl, 'T' FROM pg_type
    UNION ALL SELECT tableoid, oid, 0, nspowner, nspacl, 'n' FROM pg_namespace
    UNION ALL SELECT tableoid, oid, 0, lanowner, lanacl, 'l' FROM pg_language
    UNION ALL SELECT tableoid, oid, 0, fdwowner, fdwacl, 'F' FROM pg_foreign_data_wrapper
    UNION ALL SELECT tableoid, oid, 0, srvowner, srvacl, 'S' FROM pg_foreign_server
    UNION ALL SELECT 'pg_largeobject'::regclass, oid, 0, lomowner, lomacl, 'L' FROM pg_largeobject_metadata
    UNION ALL SELECT tableoid, oid, 0, defaclrole, defaclacl, NULL FROM pg_default_acl
    UNION ALL SELECT catalog, oid, 0, datdba, datacl, 'd' FROM this WHERE $1
  ) granted (catalog, id, part, owner, acl, kind)
  WHERE acl IS NOT NULL AND (kind IS NULL OR
    NOT (acl @> acldefault(kind::"char", owner) AND acldefault(kind::"char", owner) @> acl)))sql";

constexpr std::string_view kComments = R"sql(
  SELECT classoid, objoid, objsubid, description FROM pg_description
  UNION ALL SELECT catalog, oid, 0, shobj_description(oid, 'pg_database') FROM this WHERE $1)sql";

constexpr std::string_view kLabels = R"sql(
  SELECT classoid, objoid, objsubid, string_agg(provider || ': ' || label, E'\n' ORDER BY provider)
  FROM pg_seclabel GROUP BY 1, 2, 3)sql";

// An object may have several of these.
constexpr std::string_view kRelationOptions = R"sql(
  SELECT tableoid, oid, 0, unnest(reloptions) FROM pg_class
  UNION ALL SELECT c.tableoid, c.oid, 0, 'toast.' || unnest(t.reloptions)
    FROM pg_class c JOIN pg_class t ON t.oid = c.reltoastrelid
  UNION ALL SELECT tableoid, oid, 0, unnest(ARRAY[
    CASE WHEN relkind IN ('r', 'p', 'm') THEN 'REPLICA IDENTITY ' || CASE relreplident
      WHEN 'f' THEN 'FULL' WHEN 'i' THEN 'USING INDEX' WHEN 'n' THEN 'NOTHING' END END,
    (SELECT 'TABLESPACE ' || spcname FROM pg_tablespace s WHERE s.oid = reltablespace),
    (SELECT 'USING ' || amname FROM pg_am m WHERE m.oid = relam AND amtype = 't' AND amname <> 'heap'),
    'OF ' || nullif(reloftype, 0)::regtype,
    CASE WHEN NOT relispopulated THEN 'WITH NO DATA' END,
    CASE WHEN relkind = 'S' AND relpersistence = 'u' THEN 'UNLOGGED' END]) FROM pg_class WHERE oid >= 16384
  UNION ALL SELECT 'pg_class'::regclass, indexrelid, 0, unnest(ARRAY[
    CASE WHEN NOT indisvalid THEN 'INVALID' END, CASE WHEN indisclustered THEN 'CLUSTER' END,
    CASE WHEN indisreplident THEN 'REPLICA IDENTITY' END,
    (SELECT 'PARTITION OF ' || inhparent::regclass FROM pg_inherits WHERE inhrelid = indexrelid)])
    FROM pg_index WHERE indexrelid >= 16384
  UNION ALL SELECT 'pg_class'::regclass, seqrelid, 0, unnest(ARRAY[
    'MINVALUE ' || nullif(seqmin, 1), 'CACHE ' || nullif(seqcache, 1), CASE WHEN seqcycle THEN 'CYCLE' END,
    'MAXVALUE ' || nullif(seqmax, CASE seqtypid WHEN 21 THEN 32767 WHEN 23 THEN 2147483647
                                  ELSE 9223372036854775807 END),
    CASE deptype WHEN 'i' THEN 'START ' || nullif(seqstart, 1) END,
    CASE deptype WHEN 'i' THEN 'INCREMENT ' || nullif(seqincrement, 1) END,
    CASE WHEN deptype IS NULL THEN 'OWNED BY NONE' WHEN NOT starts_with(relname, owner || '_') THEN
      'OWNED BY ' || (pg_identify_object(refclassid, refobjid, refobjsubid)).identity END])
    FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
    LEFT JOIN pg_depend ON (classid, objid) = (c.tableoid, c.oid) AND refobjsubid > 0
    LEFT JOIN LATERAL (SELECT relname || '_' || attname FROM pg_attribute JOIN pg_class t ON t.oid = attrelid
                       WHERE (attrelid, attnum) = (refobjid, refobjsubid)) named (owner) ON true
  UNION ALL SELECT CASE WHEN tgisinternal THEN 'pg_constraint'::regclass ELSE tableoid END,
    CASE WHEN tgisinternal THEN tgconstraint ELSE oid END, 0, CASE tgenabled WHEN 'D' THEN 'DISABLE'
      WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' END FROM pg_trigger
  UNION ALL SELECT tableoid, oid, 0, CASE ev_enabled WHEN 'D' THEN 'DISABLE'
      WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' END FROM pg_rewrite
  UNION ALL SELECT tableoid, oid, 0, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'n' AND conrelid <> 0 AND (connoinherit OR NOT convalidated))sql";

// read_schema() has nothing of an inherited column, or of a view's.
constexpr std::string_view kColumnOptions = R"sql(
  SELECT c.tableoid, c.oid, a.attnum, unnest(a.attoptions || ARRAY[
    'STATISTICS ' || nullif(a.attstattarget, CASE WHEN relkind IN ('r', 'p', 'm', 'f', 'i', 'I') THEN -1 ELSE a.attstattarget END),
    CASE WHEN relkind IN ('r', 'p', 'm', 'f') THEN 'STORAGE ' || CASE nullif(a.attstorage, typstorage)
      WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END END,
    CASE WHEN relkind IN ('r', 'p', 'm') THEN
      'COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END END,
    CASE WHEN relkind = 'c' THEN 'COLLATE ' || nullif(a.attcollation, typcollation)::regcollation END,
    CASE WHEN NOT a.attislocal AND a.attnotnull AND NOT parent.required THEN 'NOT NULL' END,
    CASE WHEN (NOT a.attislocal OR relkind = 'v') AND pg_get_expr(adbin, adrelid) IS DISTINCT FROM parent.value
      THEN 'DEFAULT ' || coalesce(pg_get_expr(adbin, adrelid), 'NULL') END])
  FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_attrdef ON (adrelid, adnum) = (a.attrelid, a.attnum), LATERAL (
    SELECT bool_or(p.attnotnull), min(pg_get_expr(d.adbin, d.adrelid))
    FROM pg_inherits JOIN pg_attribute p ON (p.attrelid, p.attname) = (inhparent, a.attname)
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (p.attrelid, p.attnum)
    WHERE inhrelid = c.oid AND NOT a.attislocal) parent (required, value)
  WHERE c.oid >= 16384 AND a.attnum > 0 AND relkind NOT IN ('t', 'S'))sql";

// Values that may be secrets are quoted, so that they can be found and masked.
constexpr std::string_view kOtherOptions = R"sql(
  SELECT catalog, id, part, format('OPTION %s %L', option_name, option_value) FROM (
    SELECT 'pg_class'::regclass::oid, ftrelid, 0, ftoptions FROM pg_foreign_table
    UNION ALL SELECT 'pg_class'::regclass, attrelid, attnum, attfdwoptions FROM pg_attribute
      WHERE attfdwoptions IS NOT NULL AND NOT attisdropped
    UNION ALL SELECT tableoid, oid, 0, srvoptions FROM pg_foreign_server
    UNION ALL SELECT tableoid, oid, 0, fdwoptions FROM pg_foreign_data_wrapper
    UNION ALL SELECT 'pg_user_mapping'::regclass, umid, 0, umoptions FROM pg_user_mappings
  ) foreign_objects (catalog, id, part, options), pg_options_to_table(options)
  UNION ALL SELECT catalog, this.oid, 0, concat('FOR ' || nullif(setrole, 0)::regrole || ' ',
      format('SET %s = %L', option_name, option_value))
    FROM this JOIN pg_db_role_setting ON setdatabase = this.oid, pg_options_to_table(setconfig)
    WHERE $1 OR setrole = 0
  UNION ALL SELECT catalog, oid, 0, 'CONNECTION LIMIT ' || nullif(datconnlimit, -1) FROM this WHERE $1
  UNION ALL SELECT catalog, oid, 0, 'IS_TEMPLATE' FROM this WHERE $1 AND datistemplate
  UNION ALL SELECT tableoid, oid, 0, 'VERSION ' || extversion FROM pg_extension
  UNION ALL SELECT t.tableoid, t.oid, 0, 'COLLATE ' || nullif(t.typcollation, b.typcollation)::regcollation
    FROM pg_type t JOIN pg_type b ON b.oid = t.typbasetype
  UNION ALL SELECT 'pg_type'::regclass, contypid, 0, 'CONSTRAINT ' || conname FROM pg_constraint
    WHERE contypid <> 0 AND contype = 'c' AND conname !~ '_check[0-9]*$'
  UNION ALL SELECT 'pg_type'::regclass, rngtypid, 0, unnest(ARRAY[
    'MULTIRANGE ' || rngmultitypid::regtype, 'COLLATION ' || nullif(rngcollation, 0)::regcollation,
    'CANONICAL ' || nullif(rngcanonical::oid, 0)::regproc, 'SUBTYPE_DIFF ' || nullif(rngsubdiff::oid, 0)::regproc,
    (SELECT 'SUBTYPE_OPCLASS ' || opcname FROM pg_opclass WHERE oid = rngsubopc)]) FROM pg_range
  UNION ALL SELECT tableoid, oid, 0, 'STATISTICS ' || nullif(stxstattarget, -1) FROM pg_statistic_ext
  UNION ALL SELECT p.tableoid, p.oid, 0, (to_jsonb(t) - 'pubname')::text
    FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
  UNION ALL SELECT 'pg_ts_config'::regclass, mapcfg, 0, format('MAPPING FOR %s WITH %s', maptokentype,
    string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno))
    FROM pg_ts_config_map WHERE mapcfg >= 16384 GROUP BY mapcfg, maptokentype)sql";

// A rare object is shown as its row in the catalog, with what it depends on in place of the ids.
constexpr std::string_view kRareObjects = R"sql(
  SELECT tableoid, oid, 0, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
  UNION ALL SELECT 'pg_user_mapping'::regclass, umid, 0, 'USER MAPPING' FROM pg_user_mappings
  UNION ALL SELECT catalog, id, 0, concat_ws(E'\n', pg_describe_object(catalog, id, 0),
    (SELECT string_agg(key || ' = ' || value::text, E'\n' ORDER BY key) FROM jsonb_each(fields)
     JOIN pg_attribute ON (attrelid, attname) = (source, key)
     WHERE value NOT IN ('null', '"-"') AND attname !~ '(name|options|version)$' AND atttypid <> ALL (
       '{oid,oidvector,int2vector,aclitem[],pg_node_tree}'::regtype[])),
    (SELECT string_agg(DISTINCT 'uses ' || pg_describe_object(refclassid, refobjid, refobjsubid), E'\n')
     FROM pg_depend WHERE (classid, objid) = (catalog, id) AND refclassid <> 'pg_namespace'::regclass))
  FROM (
    SELECT 'pg_proc'::regclass::oid, aggfnoid::oid, tableoid, to_jsonb(x) FROM pg_aggregate x WHERE aggfnoid >= 16384
    UNION ALL SELECT tableoid, oid, tableoid, to_jsonb(x) FROM pg_type x
      WHERE oid >= 16384 AND typtype IN ('b', 'p') AND typsubscript <> 'array_subscript_handler'::regproc
    RARE_CATALOGS
  ) rare (catalog, id, source, fields))sql";

constexpr std::string_view kRareCatalogs =
    "am amop amproc cast collation conversion event_trigger foreign_data_wrapper foreign_server "
    "language opclass operator opfamily publication transform ts_config ts_dict ts_parser "
    "ts_template";

// $1 is whether the database is compared with itself. Its large objects are then compared as rows.
constexpr std::string_view kProperties = R"sql(
  WITH this AS (SELECT tableoid AS catalog, * FROM pg_database WHERE datname = current_database()),
  properties (type, catalog, id, part, line) AS (
    SELECT 'owner of', * FROM ({}) a UNION ALL SELECT 'privileges on', * FROM ({}) a
    UNION ALL SELECT 'comment on', * FROM ({}) a UNION ALL SELECT 'security label on', * FROM ({}) a
    UNION ALL SELECT 'options of', * FROM ({} UNION ALL {} UNION ALL {}) a
    UNION ALL SELECT NULL, * FROM ({}) a)
  SELECT coalesce(p.type, o.type),
    concat(CASE WHEN p.type IS NOT NULL THEN o.type || ' ' END, CASE WHEN $1 THEN o.identity
      WHEN o.type = 'database' THEN 'itself'
      ELSE replace(o.identity, 'for role ' || quote_ident(current_user) || ' ', '') END), definition
  FROM (SELECT type, catalog, id, part, string_agg(DISTINCT line COLLATE "C", E'\n') AS definition
        FROM properties WHERE line <> '' AND CASE WHEN catalog = 'pg_largeobject'::regclass THEN NOT $1
          ELSE id >= 16384 OR catalog = 'pg_database'::regclass
               OR (catalog, id) = ('pg_namespace'::regclass, to_regnamespace('public')) END
          AND (catalog, id) NOT IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
        GROUP BY 1, 2, 3, 4) p, pg_identify_object(catalog, id, part) o
  WHERE coalesce(o.schema, o.name, '') !~ '^pg_(temp|toast)' AND o.identity !~ ' on pg_temp'
  UNION ALL SELECT 'list of', 'large objects', string_agg('LARGE OBJECT ' || oid, E'\n' ORDER BY oid)
  FROM pg_largeobject_metadata WHERE NOT $1 HAVING count(*) > 0)sql";

std::string rare_objects() {
  std::string rows;
  for (const std::string_view catalog : split(kRareCatalogs, ' ')) {
    rows += fmt::format(
        " UNION ALL SELECT tableoid, oid, tableoid, to_jsonb(x) FROM pg_{} x WHERE oid >= 16384",
        catalog);
  }
  return replace_all(kRareObjects, "RARE_CATALOGS", rows);
}

}  // namespace

Result<std::vector<sql::SchemaObject>> read_properties(Link& link, Against against) {
  const std::string query =
      fmt::format(kProperties, kOwners, kPrivileges, kComments, kLabels, kRelationOptions,
                  kColumnOptions, kOtherOptions, rare_objects());
  std::vector<sql::SchemaObject> objects;
  for (Record& row : TRY(link.query(query, {against == Against::kItself ? "t" : "f"}))) {
    if (row[0] == "options of") row[2] = sql::mask_secrets(row[2], link.dialect());
    objects.push_back({std::move(row[0]), std::move(row[1]), std::move(row[2])});
  }
  return objects;
}

}  // namespace agents::engines::postgres
