#include "engines/sqlite/checkpoint/table_diff.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <map>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"

namespace agents::engines::sqlite {
namespace {

using rows::Side;

// One side's rows in rowid order or, where there is none, in the order of the key.
class Scan {
 public:
  static Result<Scan> open(const StoredTable& table, const Projection::Source& source,
                           const std::vector<std::size_t>& key, bool by_rowid) {
    std::string sql = fmt::format("SELECT {}, {} FROM {}", by_rowid ? source.rowid : "NULL",
                                  join(source.expressions, ", "), table.sql_name());
    std::vector<std::string> order;
    order.reserve(key.size());
    for (const std::size_t i : key) order.push_back(source.expressions[i] + " COLLATE BINARY");
    if (by_rowid) order = {source.rowid};
    if (by_rowid && table.root != 0) sql += fmt::format(" WHERE {} BETWEEN ? AND ?", source.rowid);
    if (!order.empty()) sql += " ORDER BY " + join(order, ", ");
    return Scan(TRY(table.database->prepare(sql)));
  }

  Result<void> seek(const RowidRange& range) {
    const bool ranged = sqlite3_bind_parameter_count(statement_.handle()) != 0;
    last_ = ranged ? std::optional(range.last) : std::nullopt;
    TRY(ranged ? statement_.bind({range.first, range.last}) : statement_.bind({}));
    return advance();
  }

  Result<void> advance() {
    has_row = TRY(statement_.step());
    if (!has_row) return {};
    position = statement_.is_null(0) ? position + 1 : statement_.integer(0);
    if (last_ && has_long_value()) return read_long_row(*last_);
    read_row(statement_, 1, row);
    return {};
  }

  bool has_row = false;
  std::int64_t position = 0;  // The rowid, or else a running number.
  Row row;

 private:
  explicit Scan(sqlite_api::Statement statement) : statement_(std::move(statement)) {}

  bool is_long(int column) const {
    const int type = sqlite3_column_type(statement_.handle(), column);
    return (type == SQLITE_TEXT || type == SQLITE_BLOB) &&
           statement_.view(column).size() >= rows::kLongValueBytes;
  }

  bool has_long_value() const {
    for (int column = sqlite3_column_count(statement_.handle()) - 1; column > 0; --column) {
      if (is_long(column)) return true;
    }
    return false;
  }

  // The statement keeps its own copy until it is reset. So long values go by way of a file, and the
  // scan starts again behind the row.
  Result<void> read_long_row(std::int64_t last) {
    rows::LongValues parked;
    std::map<std::size_t, std::string> tickets;
    row.assign(static_cast<std::size_t>(sqlite3_column_count(statement_.handle()) - 1), Null{});
    for (std::size_t i = 0; i < row.size(); ++i) {
      const int column = static_cast<int>(i) + 1;
      if (!is_long(column)) {
        read_value(statement_, column, row[i]);
        continue;
      }
      if (sqlite3_column_type(statement_.handle(), column) == SQLITE_BLOB) row[i] = Bytes();
      tickets[i] = TRY(parked.put(statement_.view(column)));
    }
    const RowidRange rest = position < last ? RowidRange{position + 1, last} : RowidRange{1, 0};
    TRY(statement_.bind({rest.first, rest.last}));
    for (const auto& [i, ticket] : tickets) {
      std::string data = TRY(parked.get(ticket));
      if (auto* blob = std::get_if<Bytes>(&row[i])) {
        *blob = Bytes{std::move(data)};
      } else {
        row[i] = std::move(data);
      }
    }
    return {};
  }

  sqlite_api::Statement statement_;
  std::optional<std::int64_t> last_;  // Of the range, if the statement takes one.
};

// Walks both sides in step. This only thins the rows out: whatever it cannot settle goes to
// RowDiff, which needs no order, so an order unlike SQLite's costs time and nothing else.
class PairedScan {
 public:
  PairedScan(Scan& before, Scan& after, const Projection& projection, bool by_rowid,
             rows::RowDiff& diff)
      : before_(before), after_(after), projection_(projection), by_rowid_(by_rowid), diff_(diff) {}

  Result<void> run(const RowidRange& range) {
    TRY(before_.seek(range));
    TRY(after_.seek(range));
    while (before_.has_row || after_.has_row) {
      const std::partial_ordering order = compare();
      if (order < 0) {
        TRY(take_one(Side::kBefore, before_));
      } else if (order > 0) {
        TRY(take_one(Side::kAfter, after_));
      } else {
        TRY(take_both());
      }
    }
    return {};
  }

 private:
  std::partial_ordering compare() const {
    if (!after_.has_row) return std::partial_ordering::less;
    if (!before_.has_row) return std::partial_ordering::greater;
    if (by_rowid_) return before_.position <=> after_.position;
    for (const std::size_t i : projection_.shape.key) {
      if (const auto order = before_.row[i] <=> after_.row[i]; order != 0) return order;
    }
    return std::partial_ordering::equivalent;
  }

  Result<void> take_one(Side side, Scan& scan) {
    if (by_rowid_ && projection_.key_is_rowid) {
      diff_.add_lone(side, std::move(scan.row));
    } else {
      TRY(diff_.add_unmatched(side, scan.row, scan.position));
    }
    return scan.advance();
  }

  Result<void> take_both() {
    if (!diff_.same_cells(before_.row, after_.row)) {
      if (projection_.shape.key.empty() || !diff_.same_key(before_.row, after_.row)) {
        TRY(take_one(Side::kBefore, before_));
        return take_one(Side::kAfter, after_);
      }
      diff_.add_pair(std::move(before_.row), std::move(after_.row));
    }
    TRY(before_.advance());
    return after_.advance();
  }

  Scan& before_;
  Scan& after_;
  const Projection& projection_;
  bool by_rowid_;
  rows::RowDiff& diff_;
};

}  // namespace

Result<TableChange> diff_rows(const StoredTable& before, const StoredTable& after,
                              const Projection& projection, const std::vector<RowidRange>& ranges,
                              std::size_t max_rows, const Context& context) {
  const bool by_rowid = !projection.before.rowid.empty() && !projection.after.rowid.empty();
  Scan old_rows = TRY(Scan::open(before, projection.before, projection.shape.key, by_rowid));
  Scan new_rows = TRY(Scan::open(after, projection.after, projection.shape.key, by_rowid));
  rows::RowDiff diff(after.name, projection.shape, max_rows);
  PairedScan merge(old_rows, new_rows, projection, by_rowid, diff);
  for (const RowidRange& range : by_rowid ? ranges : std::vector<RowidRange>(1)) {
    TRY(merge.run(range));
  }
  return diff.finish(context);
}

Result<TableChange> all_rows(const StoredTable& table, Side side, std::size_t max_rows) {
  const Projection projection = TRY(project(table, table));
  rows::RowDiff diff(table.name, projection.shape, max_rows);
  Scan rows = TRY(Scan::open(table, projection.after, {}, !projection.after.rowid.empty()));
  TRY(rows.seek({}));
  for (std::size_t shown = 0; shown < max_rows && rows.has_row; ++shown) {
    diff.add_lone(side, std::exchange(rows.row, {}));
    TRY(rows.advance());
  }
  TableChange change = TRY(diff.finish({}));
  (side == Side::kBefore ? change.deleted : change.inserted) = static_cast<std::uint64_t>(
      TRY(table.database->integer("SELECT count(*) FROM " + table.sql_name())));
  return change;
}

}  // namespace agents::engines::sqlite
