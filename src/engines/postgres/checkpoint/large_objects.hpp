#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "drivers/postgres/link.hpp"
#include "drivers/server/snapshot.hpp"

namespace agents::drivers::postgres {

// Large objects as two tables, named after the catalogs that only a superuser can read. Those that
// the login can read, and owns or may write, are covered. Excluding `blocks` excludes both.
struct LargeObjects {
  static constexpr std::string_view kBlocks = "pg_catalog.pg_largeobject";
  static constexpr std::string_view kList = "pg_catalog.pg_largeobject_metadata";

  server::Table blocks;  // oid, offset, data. A block of zeros has no row.
  server::Table list;    // oid, size, owner, privileges, comment. Its note lists the uncovered.

  // Nothing says which have changed, so it reads them all; `earlier` only saves storing them.
  [[nodiscard]] static Result<LargeObjects> read(Link& link, const server::Snapshot& earlier,
                                                 const Job& job);

  // Puts both among the snapshot's tables.
  void add_to(server::Snapshot& snapshot) const;
  [[nodiscard]] static bool is_part(const server::Table& table) {
    return table.name == kBlocks || table.name == kList;
  }
};

// The size of those that a capture would read.
[[nodiscard]] Result<std::uint64_t> measure_large_objects(Link& link, const Scope& scope);

// A query for the oids of those that are not covered.
[[nodiscard]] std::string uncovered_large_objects();

}  // namespace agents::drivers::postgres
