#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "engines/postgres/schema/live_tables.hpp"

// A table's rows are stored by where they lie: a piece for each range of a few blocks, with the
// range's number as its mark. That needs no key and no sorting.
namespace agents::engines::postgres {

// Takes a row with its range and its ctid.
using PlacedRowSink =
    std::function<Result<void>(std::uint64_t range, std::string_view ctid, std::string_view line)>;

// The ranges are in ascending order, and so are the rows. Call it within aside().
Result<void> read_ranges(Link& link, const LiveTable& table, std::span<const std::uint64_t> ranges,
                         const PlacedRowSink& sink);

// The table with its rows. `earlier`, if given, was read when the CapturePoint had that `horizon`;
// the ranges that have not changed since are not read again.
Result<rows::Table> read_table(Link& link, const LiveTable& table, const rows::Table* earlier,
                               std::uint64_t horizon, const Job& job);

}  // namespace agents::engines::postgres
