#pragma once

#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::postgres {

// A table or materialized view that holds rows of its own, as it is now.
struct LiveTable {
  rows::Table stored;  // Without pieces.
  std::string oid;
  std::string sql_name;
  bool is_view = false;
  bool populated = true;         // An unpopulated view cannot be read.
  bool readable = true;          // If not, it counts as excluded.
  bool owned = true;             // By the login, or a role whose rights it has.
  bool writable = true;          // The login owns it, or may update or delete its rows.
  bool hides_rows = false;       // Row security applies to us.
  bool calls_functions = false;  // Planning a query on it may expand users' functions.
  bool names_objects = false;    // It has values of a type such as regclass.

  // The encoding in which its rows are stored; empty if that is the connection's.
  [[nodiscard]] std::string charset() const;
  // The same as the end of a COPY statement.
  [[nodiscard]] std::string copy_options() const;
  // "a, b", for a SELECT.
  [[nodiscard]] std::string column_list() const;
};

// The id that the table had. The rest of its note is its shape: while that stays, a row that was
// not written reads as before.
[[nodiscard]] std::string oid_of(const rows::Table& table);

// Sorted by name. Only those of is_listed_table(). `catalogs` is the
// catalog_version().
Result<std::vector<LiveTable>> list_tables(Link& link, const Scope& scope,
                                           const std::string& catalogs);

}  // namespace agents::engines::postgres
