#include "engines/duckdb/checkpoint/table_diff.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/duckdb/checkpoint/segments.hpp"
#include "engines/duckdb/checkpoint/stored_state.hpp"

namespace agents::engines::duckdb {
namespace {

using rows::Side;
using Presence = rows::RowShape::Presence;

// The rowids that are joined at a time, which bounds the memory: two of DuckDB's row groups.
constexpr std::int64_t kWindow = 2 * std::int64_t{122'880};

std::string value_name(std::size_t column) {
  return fmt::format("v{}", column);
}

// A select list of the columns as they are shown. `value_of` gives each one's expression.
std::string shown(const Projection& projection,
                  const std::function<std::string(std::size_t)>& value_of) {
  std::vector<std::string> values(projection.columns.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string& type = projection.columns[i].shown_as;
    values[i] = type.empty() ? value_of(i) : fmt::format("CAST({} AS {})", value_of(i), type);
  }
  return join(values, ", ");
}

// Finds the rows that differ in two steps. Rows with the same rowid and the same values drop out
// first. But DuckDB numbers rows anew when it compacts a table, so those that are left then cancel
// out by their values alone. DuckDB does the counting; only the rows that are shown are fetched.
class TableDiff {
 public:
  TableDiff(const Instance& instance, const StoredTable& before, const StoredTable& after,
            const Projection& projection)
      : instance_(instance), before_(before), after_(after), projection_(projection) {
    for (const std::size_t i : projection.shape.key) identity_.push_back(value_name(i));
    if (identity_.empty()) identity_ = {"position"};
  }

  Result<TableChange> run(std::size_t max_rows, const Context& context) {
    const std::int64_t differing = TRY(find_differing_rowids(context));
    if (differing == 0) return TableChange{.name = after_.table.info.name};
    if (differing > kWindow) TRY(allow_more_memory(instance_));  // Rather than spill them.
    TRY(find_unmatched());
    TableChange change = TRY(count_unmatched());
    change.rows = TRY(first_rows(std::min<std::uint64_t>(max_rows, change.total()), context));
    return change;
  }

  Result<std::int64_t> find_differing_rowids(const Context& context) {
    TRY(find_what_is_stored_alike());
    TRY(instance_.run("CREATE OR REPLACE TABLE differing (id BIGINT)"));
    const Extent old_extent = TRY(extent_of(instance_, before_.table));
    const Extent new_extent = TRY(extent_of(instance_, after_.table));
    const bool dense = old_extent.is_dense() && new_extent.is_dense();
    const auto [common_end, last_end] = std::minmax(old_extent.end, new_extent.end);
    std::int64_t found = 0;
    for (std::int64_t start = 0; start < last_end; start += kWindow) {
      TRY(context.check());
      const std::int64_t end = std::min(start + kWindow, last_end);
      const std::vector<std::size_t> columns = columns_in_doubt(end);
      if (columns.empty() && dense && end <= common_end) continue;
      found += integer_in(TRY(instance_.value(note_differing_rows(start, end, columns))));
    }
    return found;
  }

 private:
  Result<void> find_what_is_stored_alike() {
    const Segments old_segments = TRY(Segments::of(instance_, before_.table, before_.blocks));
    const Segments new_segments = TRY(Segments::of(instance_, after_.table, after_.blocks));
    for (const Projection::Column& column : projection_.columns) {
      same_until_.push_back(
          column.places ? old_segments.same_until(
                              before_.table.info.columns[column.places->first].name, new_segments,
                              after_.table.info.columns[column.places->second].name)
                        : 0);
    }
    return {};
  }

  bool is_compared(std::size_t column) const {
    return projection_.shape.columns[column].presence != Presence::kDropped;
  }

  std::vector<std::size_t> columns_in_doubt(std::int64_t end) const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < same_until_.size(); ++i) {
      if (is_compared(i) && same_until_[i] < end) columns.push_back(i);
    }
    return columns;
  }

  // The rowid as `id`, and the given columns as v0, v1 and so on.
  std::string select(Side side, const std::vector<std::size_t>& columns,
                     std::string_view condition) const {
    const bool old = side == Side::kBefore;
    std::string sql = fmt::format("SELECT {} AS side, rowid AS id", old ? -1 : 1);
    for (const std::size_t i : columns) {
      const Projection::Column& column = projection_.columns[i];
      sql += fmt::format(", {} AS v{}", old ? column.before : column.after, i);
    }
    return fmt::format("({} FROM {} WHERE {})", sql, source_of((old ? before_ : after_).table),
                       condition);
  }

  std::string note_differing_rows(std::int64_t start, std::int64_t end,
                                  const std::vector<std::size_t>& columns) const {
    const std::string window = fmt::format("rowid >= {} AND rowid < {}", start, end);
    std::string sql = fmt::format(
        "INSERT INTO differing SELECT coalesce(a.id, b.id) FROM {} AS a FULL JOIN {} AS b"
        " ON a.id = b.id WHERE a.id IS NULL OR b.id IS NULL",
        select(Side::kBefore, columns, window), select(Side::kAfter, columns, window));
    for (const std::size_t i : columns) sql += fmt::format(" OR a.v{0} IS DISTINCT FROM b.v{0}", i);
    return sql;
  }

  // Fills the table `unmatched` with each content that one side has more copies of: its values, a
  // rowid as `position`, and `copies`, which is negative for the old side.
  Result<void> find_unmatched() {
    std::vector<std::size_t> all;
    std::vector<std::string> values;
    for (std::size_t i = 0; i < projection_.columns.size(); ++i) {
      all.push_back(i);
      values.push_back(is_compared(i) ? value_name(i)
                                      : fmt::format("any_value({0}) AS {0}", value_name(i)));
    }
    constexpr std::string_view kDiffers = "rowid IN (FROM differing)";
    return instance_.run(fmt::format(
        "CREATE OR REPLACE TABLE surplus AS SELECT {}, sum(side)::BIGINT AS copies,"
        " if(sum(side) < 0, min(id) FILTER (side < 0), min(id) FILTER (side > 0)) AS position"
        " FROM ({} UNION ALL {}) GROUP BY ALL HAVING sum(side) <> 0",
        join(values, ", "), select(Side::kBefore, all, kDiffers),
        select(Side::kAfter, all, kDiffers)));
  }

  // As in RowDiff, an old and a new row of one identity are an update.
  Result<TableChange> count_unmatched() {
    const Row sums =
        TRY(instance_.all(fmt::format(
                "SELECT sum(come - least(gone, come)), sum(gone - least(gone, come)),"
                " sum(least(gone, come)) FROM (SELECT sum(greatest(-copies, 0)) AS gone,"
                " sum(greatest(copies, 0)) AS come FROM surplus GROUP BY {})",
                join(identity_, ", "))))
            .front();
    const auto sum = [&](std::size_t i) { return static_cast<std::uint64_t>(integer_in(sums[i])); };
    return TableChange{after_.table.info.name, sum(0), sum(1), sum(2)};
  }

  Result<std::vector<RowChange>> first_rows(std::size_t count, const Context& context) {
    const std::string sql = fmt::format(
        "SELECT {0}, position, least(abs(copies), {2}), copies < 0 FROM surplus SEMI JOIN"
        " (SELECT DISTINCT row({1}) AS wanted FROM surplus ORDER BY ALL LIMIT {2})"
        " ON row({1}) IS NOT DISTINCT FROM wanted",
        shown(projection_, value_name), join(identity_, ", "), count);
    rows::RowDiff diff({}, projection_.shape, count);
    const std::size_t width = projection_.columns.size();
    TRY(instance_.for_each(sql, [&](Row& row) -> Result<void> {
      const Row cells(std::make_move_iterator(row.data()), std::make_move_iterator(&row[width]));
      const Side side = integer_in(row.back()) != 0 ? Side::kBefore : Side::kAfter;
      for (std::int64_t copy = 0; copy < integer_in(row[width + 1]); ++copy) {
        TRY(diff.add_unmatched(side, cells, integer_in(row[width])));
      }
      return {};
    }));
    return TRY(diff.finish(context)).rows;
  }

  const Instance& instance_;
  const StoredTable& before_;
  const StoredTable& after_;
  const Projection& projection_;
  std::vector<std::string> identity_;     // The columns of `unmatched` by which rows are paired.
  std::vector<std::int64_t> same_until_;  // For each column; see Segments.
};

}  // namespace

Result<TableChange> diff_rows(const Instance& instance, const StoredTable& before,
                              const StoredTable& after, const Projection& projection,
                              std::size_t max_rows, const Context& context) {
  return TableDiff(instance, before, after, projection).run(max_rows, context);
}

Result<std::int64_t> find_differing_rowids(const Instance& instance, const StoredTable& before,
                                           const StoredTable& after, const Projection& projection,
                                           const Context& context) {
  return TableDiff(instance, before, after, projection).find_differing_rowids(context);
}

Result<TableChange> all_rows(const Instance& instance, const Table& table, Side side,
                             std::size_t max_rows) {
  const Projection projection = TRY(project(instance, table, table));
  const std::string values =
      shown(projection, [&](std::size_t i) { return projection.columns[i].after; });
  const std::uint64_t count = TRY(count_rows(instance, table));
  rows::RowDiff diff(table.info.name, projection.shape, max_rows);
  TRY(instance.for_each(fmt::format("SELECT {} FROM {} LIMIT {}", values, source_of(table),
                                    std::min<std::uint64_t>(count, max_rows)),
                        [&](const Row& row) {
                          diff.add_lone(side, row);
                          return Result<void>();
                        }));
  TableChange change = TRY(diff.finish({}));
  (side == Side::kBefore ? change.deleted : change.inserted) = count;
  return change;
}

Result<Extent> extent_of(const Instance& instance, const Table& table) {
  return TRY(extents_of(instance, {&table})).front();
}

Result<std::vector<Extent>> extents_of(const Instance& instance,
                                       const std::vector<const Table*>& tables) {
  std::vector<std::string> queries(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    queries[i] = fmt::format("SELECT {} AS place, rowid AS id FROM {}", i, source_of(*tables[i]));
  }
  std::vector<Extent> extents(tables.size());
  for (const Row& row :
       TRY(instance.all(fmt::format("SELECT place, count(*), max(id) + 1 FROM ({}) GROUP BY place",
                                    join(queries, " UNION ALL "))))) {
    extents.at(static_cast<std::size_t>(integer_in(row[0]))) = {integer_in(row[1]),
                                                                integer_in(row[2])};
  }
  return extents;
}

Result<std::uint64_t> count_rows(const Instance& instance, const Table& table) {
  return integer_in(TRY(instance.value("SELECT count(*) FROM " + table.sql_name())));
}

}  // namespace agents::engines::duckdb
