#include "engines/postgres/schema/lineage.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"

namespace agents::engines::postgres {
namespace {

// Samples of values, other sessions' statements, raw pages, and functions that run a string.
constexpr std::string_view kRevealing =
    "pg_stats pg_stats_ext* pg_statistic* pg_toast* pg_stat_activity pg_stat_get*_activity( "
    "pg_stat_statements pg_stat_monitor get_raw_page( bt_page_items( pg_get_wal_*( pg_dirtyread( "
    "pg_logical_slot_*( *_to_xml( *_to_xml_and_xmlschema( ts_stat( ts_rewrite( crosstab*( "
    "connectby( xpath_table( dblink*( pg_exception_detail";

constexpr std::string_view kUsersRelations = R"sql(
  WITH relation AS (
    SELECT c.oid, nspname, relname, relkind IN ('v', 'm') AS is_view
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f')))sql";

constexpr std::string_view kLineageOfRelations = R"sql(
  SELECT nspname, relname, CASE WHEN is_view THEN 'view' ELSE 'table' END,
    pg_catalog.pg_table_is_visible(oid), CASE WHEN is_view THEN pg_catalog.pg_get_viewdef(oid) END
  FROM relation)sql";

constexpr std::string_view kLineageOfColumns = R"sql(
  SELECT nspname, relname, attname,
    CASE WHEN attgenerated <> '' THEN pg_catalog.pg_get_expr(adbin, adrelid) END
  FROM relation r JOIN pg_catalog.pg_attribute ON attrelid = r.oid
    LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
  WHERE attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum)sql";

// A parent shows its children's rows, so that goes both ways.
constexpr std::string_view kLineageOfCopies = R"sql(
  SELECT t.nspname, t.relname, name, s.nspname, s.relname, source_name
  FROM (
    SELECT one, attname, other, attname
    FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_attribute ON attrelid = inhparent AND attnum > 0,
      LATERAL (VALUES (inhrelid, inhparent), (inhparent, inhrelid)) pair (one, other)
    UNION ALL SELECT conrelid, a.attname, confrelid, b.attname
    FROM pg_catalog.pg_constraint, unnest(conkey, confkey) k (own, referenced),
      pg_catalog.pg_attribute a, pg_catalog.pg_attribute b
    WHERE contype = 'f' AND (a.attrelid, a.attnum) = (conrelid, own)
      AND (b.attrelid, b.attnum) = (confrelid, referenced)) copy (target, name, source, source_name)
  JOIN relation t ON t.oid = target JOIN relation s ON s.oid = source)sql";

constexpr std::string_view kLineageOfRoutines = R"sql(
  SELECT proname, CASE WHEN lanname IN ('sql', 'plpgsql')
    THEN pg_catalog.concat(prosrc, ' ', pg_catalog.pg_get_function_sqlbody(p.oid)) END, false
  FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
  WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal'))sql";

// A transition table hands over whole rows.
constexpr std::string_view kLineageOfTriggers = R"sql(
  SELECT nspname, relname, tgname, pg_catalog.format('SELECT %I(%s)', proname,
    CASE WHEN coalesce(tgoldtable, tgnewtable) IS NOT NULL THEN 'new' END)
  FROM relation r JOIN pg_catalog.pg_trigger ON tgrelid = r.oid
    JOIN pg_catalog.pg_proc p ON p.oid = tgfoid WHERE NOT tgisinternal
  UNION ALL SELECT nspname, relname, rulename, pg_catalog.pg_get_ruledef(w.oid)
  FROM relation r JOIN pg_catalog.pg_rewrite w ON ev_class = r.oid WHERE ev_type <> '1')sql";

}  // namespace

Result<sql::Lineage> read_lineage(Link& link) {
  const auto read = [&](std::string_view query) {
    return link.query(fmt::format("{}{}", kUsersRelations, query));
  };
  sql::Lineage lineage{.find_revealing = [](std::span<const sql::Token> tokens) {
    return sql::first_matching(tokens, kRevealing);
  }};
  lineage.relations = TRY(read(kLineageOfRelations));
  lineage.columns = TRY(read(kLineageOfColumns));
  lineage.copies = TRY(read(kLineageOfCopies));
  lineage.routines = TRY(read(kLineageOfRoutines));
  lineage.triggers = TRY(read(kLineageOfTriggers));
  return lineage;
}

}  // namespace agents::engines::postgres
