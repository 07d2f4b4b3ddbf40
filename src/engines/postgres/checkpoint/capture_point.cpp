#include "engines/postgres/checkpoint/capture_point.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

// A row holds only the low 32 bits of its transaction's id.
constexpr std::uint64_t kMaxTransactionsApart = std::uint64_t{1} << 30U;

}  // namespace

Result<CapturePoint> CapturePoint::read(Link& link) {
  const Record row = TRY(link.record(fmt::format(R"sql(
    SELECT {}, pg_snapshot_xmin(pg_current_snapshot()),
           (SELECT reset_val FROM pg_settings WHERE name = 'standard_conforming_strings')
    FROM pg_database WHERE datname = current_database())sql",
                                                 kRunOfServer)));
  std::string catalogs = TRY(catalog_version(link));
  Reach reach = TRY(Reach::read(link));
  return CapturePoint{.server = row[0],
                      .horizon = static_cast<std::uint64_t>(parse_integer(row[1]).value_or(0)),
                      .catalogs = std::move(catalogs),
                      .version = link.major_version(),
                      .backslash_escapes = row[2] == "off",
                      .reach = std::move(reach)};
}

CapturePoint CapturePoint::decode(std::string_view note) {
  Decoder in(note);
  CapturePoint point{std::string(in.text()), in.number(), std::string(in.text())};
  in.text();  // Only the first format has something here.
  point.version = static_cast<int>(in.number());
  point.backslash_escapes = in.flag();
  point.reach = {in.texts(), in.texts()};
  return point;
}

std::string CapturePoint::encode() const {
  return Encoder()
      .text(server)
      .number(horizon)
      .text(catalogs)
      .text("")
      .number(static_cast<std::uint64_t>(version))
      .flag(backslash_escapes)
      .texts(reach.chosen)
      .texts(reach.closed)
      .take();
}

CapturePoint CapturePoint::without_moment() const {
  return {.server = database(),
          .version = version,
          .backslash_escapes = backslash_escapes,
          .reach = reach};
}

bool CapturePoint::follows(const CapturePoint& earlier) const {
  return server == earlier.server && horizon - earlier.horizon < kMaxTransactionsApart;
}

bool CapturePoint::has_definitions_of(const CapturePoint& other) const {
  return (follows(other) || other.follows(*this)) && catalogs == other.catalogs &&
         reach == other.reach;
}

// Each version of a row has its own place and transaction. Two catalogs go by their content, since
// TRUNCATE and the like rewrite their rows. Definitions also hold roles' names.
Result<std::string> catalog_version(Link& link) {
  const Record versions = TRY(link.record(R"sql(
    SELECT string_agg(format('SELECT hashtidextended(ctid, xmin::text::int8 << 20 | %s) FROM %s',
                             oid, oid::regclass), ' UNION ALL ')
    FROM pg_class
    WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND NOT relisshared
      AND relname !~ '^pg_(class|sequence|statistic|statistic_ext_data|largeobject.*)$'
      AND has_table_privilege(oid, 'SELECT'))sql"));
  return TRY(link.record(fmt::format(R"sql(
    SELECT concat_ws(' ', (SELECT sum(hash) FROM ({}) versions (hash)), hashtextextended(concat(
      (SELECT sum(hashtextextended((oid, relname, relnamespace, relowner, relam, reltablespace,
         reloftype, relpersistence, relrowsecurity, relforcerowsecurity, relreplident, relacl,
         reloptions, relpartbound)::text, 0)) FROM pg_class),
      (SELECT array_agg(q ORDER BY seqrelid) FROM pg_sequence q),
      (SELECT array_agg((oid, rolname) ORDER BY oid) FROM pg_roles),
      (SELECT array_agg((oid, spcname) ORDER BY oid) FROM pg_tablespace),
      (SELECT array_agg(m ORDER BY umid) FROM pg_user_mappings m),
      (SELECT array_agg(s ORDER BY setrole) FROM pg_db_role_setting s WHERE setdatabase = d.oid),
      d.xmin, d.ctid, shobj_description(d.oid, 'pg_database'), current_user), 0))
    FROM pg_database d WHERE datname = current_database())sql",
                                     versions[0])))[0];
}

}  // namespace agents::engines::postgres
