#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {

// CapturePoint::server, as an expression on the database's row of pg_database. A crash empties
// unlogged tables and may give out transaction ids a second time; it also resets the statistics.
inline constexpr std::string_view kRunOfServer = R"sql(
  concat_ws(' ', oid, pg_postmaster_start_time(), pg_is_in_recovery(),
            pg_stat_get_bgwriter_stat_reset_time()))sql";

// When and where a snapshot was taken, by which a later capture can tell what it need not read.
struct CapturePoint {
  std::string server;         // This database, in this run of its server.
  std::uint64_t horizon = 0;  // Every transaction with a lower id had ended.
  std::string catalogs;       // See catalog_version().
  // The first format has none of these.
  int version = 0;                 // The server's major one.
  bool backslash_escapes = false;  // Sessions start without standard_conforming_strings.
  Reach reach;

  static Result<CapturePoint> read(Link& link);
  // From a snapshot's note; one that is empty gives a point that nothing follows.
  [[nodiscard]] static CapturePoint decode(std::string_view note);
  [[nodiscard]] std::string encode() const;

  // The database's id, which a restart of the server keeps.
  [[nodiscard]] std::string database() const { return server.substr(0, server.find(' ')); }
  // For a state that the database never had: nothing follows it.
  [[nodiscard]] CapturePoint without_moment() const;

  // Whether the rows' transaction ids show what was written since `earlier`.
  [[nodiscard]] bool follows(const CapturePoint& earlier) const;
  [[nodiscard]] bool has_definitions_of(const CapturePoint& other) const;
};

// Changes with any definition.
Result<std::string> catalog_version(Link& link);

}  // namespace agents::engines::postgres
