#include "engines/postgres/checkpoint/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/row_security.hpp"
#include "engines/postgres/checkpoint/settings.hpp"

namespace agents::engines::postgres {
namespace {

using rows::Piece;

constexpr std::uint64_t kRangeBlocks = 8;

// The number that the text starts with.
std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string select_rows(const LiveTable& table) {
  return fmt::format("SELECT ctid{}{} FROM ONLY {} t", table.stored.columns.empty() ? "" : ", ",
                     table.column_list(), table.sql_name);
}

Result<void> copy_query(Link& link, const LiveTable& table, const std::string& query,
                        const ByteSink& sink) {
  if (table.hides_rows) return copy_past_row_security(link, table, query, sink);
  return link.copy_out("COPY (" + query + ") TO STDOUT " + table.copy_options(), sink);
}

Result<void> copy_rows(Link& link, const LiveTable& table, std::string query,
                       const PlacedRowSink& sink) {
  if (table.names_objects && table.calls_functions) {
    // It is planned with the user's search path, but must print each name with its schema.
    query =
        "SELECT * FROM (" + query + ") q WHERE (SELECT set_config('search_path', '', true)) = ''";
  }
  return copy_query(link, table, query, [&](std::string_view line) {
    const std::string_view ctid = line.substr(0, line.find('\t'));
    return sink(leading_number(ctid.substr(1)) / kRangeBlocks, ctid,
                line.substr(std::min(ctid.size() + 1, line.size())));
  });
}

// A range is unchanged if it has as many rows as before and none of them was written since.
// Returns those pieces of `earlier`, and adds the other ranges that hold rows to `changed`.
Result<std::vector<Piece>> survey(Link& link, const LiveTable& table, const rows::Table& earlier,
                                  std::uint64_t horizon, std::vector<std::uint64_t>& changed,
                                  const Job& job) {
  const std::string query =
      fmt::format(R"sql(
    SELECT part, count, youngest > age('{2}'::xid)
    FROM pg_catalog.generate_series(
      0, pg_catalog.pg_relation_size({1}) / current_setting('block_size')::int / {3}) parts (part),
    LATERAL (SELECT count(*), min(age(t.xmin)) AS youngest FROM ONLY {0} t
             WHERE t.ctid >= pg_catalog.format('(%s,0)', parts.part * {3})::tid
               AND t.ctid < pg_catalog.format('(%s,0)', parts.part * {3} + {3})::tid) found
    WHERE count > 0 ORDER BY part)sql",
                  table.sql_name, table.oid, horizon & UINT32_MAX, kRangeBlocks);
  std::vector<Piece> kept;
  TRY(copy_query(link, table, query, [&](std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const std::uint64_t range = leading_number(fields.at(0));
    const auto piece = std::ranges::lower_bound(earlier.pieces, range, {}, &Piece::mark);
    if (fields.at(2) == "t" && piece != earlier.pieces.end() && piece->mark == range &&
        piece->sum.rows == leading_number(fields[1]) && !piece->is_lost(job.store)) {
      kept.push_back(*piece);
      job.context.advance(piece->sum.bytes);
    } else {
      changed.push_back(range);
    }
    return Result<void>();
  }));
  return kept;
}

Result<std::vector<Piece>> read_pieces(Link& link, const LiveTable& table,
                                       const rows::Table* earlier, std::uint64_t horizon,
                                       const Job& job) {
  rows::PieceWriter writer(earlier == nullptr ? std::span<const Piece>() : earlier->pieces, job);
  std::uint64_t current = 0;
  const PlacedRowSink store = [&](std::uint64_t range, std::string_view /*ctid*/,
                                  std::string_view line) -> Result<void> {
    if (range < current) return fail(ErrorCode::kUnsupported, "its rows come in no order");
    if (range > current) TRY(writer.cut(std::exchange(current, range)));
    return writer.add(line);
  };
  std::vector<Piece> pieces;
  if (earlier != nullptr && earlier->note == table.stored.note && !earlier->pieces.empty()) {
    std::vector<std::uint64_t> changed;
    pieces = TRY(survey(link, table, *earlier, horizon, changed, job));
    TRY(read_ranges(link, table, changed, store));
  } else {
    TRY(copy_rows(link, table, select_rows(table), store));
  }
  TRY(writer.cut(current));
  std::ranges::move(TRY(writer.finish()), std::back_inserter(pieces));
  std::ranges::sort(pieces, {}, &Piece::mark);
  return pieces;
}

}  // namespace

Result<void> read_ranges(Link& link, const LiveTable& table, std::span<const std::uint64_t> ranges,
                         const PlacedRowSink& sink) {
  if (ranges.empty()) return {};
  std::vector<std::string> starts;
  std::vector<std::string> ends;
  const auto tid = [](std::uint64_t range) {
    return fmt::format("\"({},0)\"", range * kRangeBlocks);
  };
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (i == 0 || ranges[i - 1] + 1 != ranges[i]) starts.push_back(tid(ranges[i]));
    if (i + 1 == ranges.size() || ranges[i] + 1 != ranges[i + 1])
      ends.push_back(tid(ranges[i] + 1));
  }
  return copy_rows(link, table,
                   fmt::format(R"sql(
    SELECT found.* FROM unnest('{{{}}}'::tid[], '{{{}}}'::tid[]) runs (start, stop),
    LATERAL ({} WHERE t.ctid >= runs.start AND t.ctid < runs.stop OFFSET 0) found)sql",
                               join(starts, ","), join(ends, ","), select_rows(table)),
                   sink);
}

Result<void> while_reading(Link& link, const LiveTable& table,
                           const std::function<Result<void>()>& read) {
  return aside(link,
               [&] { return table.calls_functions ? on_the_users_path(link, read) : read(); });
}

Result<rows::Table> read_table(Link& link, const LiveTable& table, const rows::Table* earlier,
                               std::uint64_t horizon, const Job& job) {
  rows::Table stored = table.stored;
  if (stored.excluded || !table.populated) return stored;
  const std::string headline = "cannot read " + quote(stored.name);
  const auto read = [&]() -> Result<void> {
    stored.pieces = TRY(read_pieces(link, table, earlier, horizon, job));
    return {};
  };
  TRY(retitled(while_reading(link, table, read), headline));
  return stored;
}

void KnownRows::add(const rows::Snapshot& snapshot, const CapturePoint& now) {
  const CapturePoint then = CapturePoint::decode(snapshot.note);
  if (!now.follows(then)) return;
  for (const rows::Table& table : snapshot.tables) {
    if (!table.excluded) by_oid_[oid_of(table)].push_back({&table, then.horizon});
  }
}

bool KnownRows::has(const LiveTable& table) const {
  const Known* known = find(table);
  return known != nullptr && known->table->note == table.stored.note;
}

Result<rows::Table> KnownRows::read(Link& link, const LiveTable& table, const Job& job) const {
  const Known* known = find(table);
  return known == nullptr ? read_table(link, table, nullptr, 0, job)
                          : read_table(link, table, known->table, known->horizon, job);
}

// One of another shape may still share chunks with it.
const KnownRows::Known* KnownRows::find(const LiveTable& table) const {
  const auto found = by_oid_.find(table.oid);
  if (found == by_oid_.end()) return nullptr;
  const auto same = std::ranges::find(found->second, table.stored.note,
                                      [](const Known& known) { return known.table->note; });
  return same == found->second.end() ? &found->second.front() : &*same;
}

}  // namespace agents::engines::postgres
