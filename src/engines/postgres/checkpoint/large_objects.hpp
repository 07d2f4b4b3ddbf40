#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::postgres {

// Large objects as two tables, named after the catalogs that only a superuser can read. Those that
// the login can read, and owns or may write, are covered. Excluding `blocks` excludes both.
struct LargeObjects {
  static constexpr std::string_view kBlocks = "pg_catalog.pg_largeobject";
  static constexpr std::string_view kList = "pg_catalog.pg_largeobject_metadata";

  rows::Table blocks;  // oid, offset, data. A block of zeros has no row.
  rows::Table list;    // oid, size, owner, privileges, comment. Its note lists the uncovered.

  // Nothing says which have changed, so it reads them all; `earlier` only saves storing them.
  static Result<LargeObjects> read(Link& link, const rows::Snapshot& earlier, const Job& job);

  // Puts both among the snapshot's tables.
  void add_to(rows::Snapshot& snapshot) const;
  [[nodiscard]] static bool is_part(const rows::Table& table) {
    return table.name == kBlocks || table.name == kList;
  }
};

// The size of those that a capture would read.
Result<std::uint64_t> measure_large_objects(Link& link, const Scope& scope);

// A query for the oids of those that are not covered.
[[nodiscard]] std::string uncovered_large_objects();

}  // namespace agents::engines::postgres
