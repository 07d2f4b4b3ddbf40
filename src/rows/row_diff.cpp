#include "rows/row_diff.hpp"

#include <algorithm>
#include <bit>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/value_codec.hpp"

namespace agents::rows {
namespace {

using Presence = RowShape::Presence;

constexpr const char* kSpillSchema =
    "PRAGMA journal_mode = OFF; BEGIN;"
    "CREATE TABLE spilled (side INTEGER, identity BLOB, content BLOB, cells BLOB)";

// The copies of each content that one side has more of than the other, with an old row directly
// before the new row of the same identity. `side` is -1 or 1.
constexpr std::string_view kUnmatchedRows = R"sql(
  WITH surplus AS (SELECT content, sum(side) AS n FROM spilled GROUP BY content HAVING n <> 0)
  SELECT side, identity, id FROM (
    SELECT side, identity, spilled.rowid AS id, n,
           row_number() OVER (PARTITION BY content ORDER BY identity) AS copy
    FROM spilled JOIN surplus USING (content) WHERE side * n > 0)
  WHERE copy <= abs(n) ORDER BY identity, side
)sql";

// Null unless the value is long.
const std::string* long_bytes_of(const Value& value) {
  const auto* bytes = std::get_if<Bytes>(&value);
  const std::string* data = bytes != nullptr ? &bytes->data : std::get_if<std::string>(&value);
  return data != nullptr && data->size() >= kLongValueBytes ? data : nullptr;
}

// A cell starts with whether it is long. Then it has only its type and a ticket.
Result<Row> load_row(const sqlite_api::Database& database, const LongValues& long_values,
                     std::int64_t id) {
  const std::string cells = TRY(database.text("SELECT cells FROM spilled WHERE rowid = ?", {id}));
  Row row;
  for (Decoder in(cells); !in.at_end();) {
    if (!in.flag()) {
      row.push_back(decode_value(in));
      continue;
    }
    const bool is_bytes = in.flag();
    std::string data = TRY(long_values.get(in.text()));
    if (is_bytes) {
      row.emplace_back(Bytes{std::move(data)});
    } else {
      row.emplace_back(std::move(data));
    }
  }
  return row;
}

}  // namespace

bool identical(const Value& a, const Value& b) {
  const auto* x = std::get_if<double>(&a);
  const auto* y = std::get_if<double>(&b);
  if (x == nullptr || y == nullptr) return a == b;
  return std::bit_cast<std::uint64_t>(*x) == std::bit_cast<std::uint64_t>(*y);
}

RowDiff::RowDiff(std::string table, RowShape shape, std::size_t max_rows)
    : shape_(std::move(shape)), max_rows_(max_rows), change_{.name = std::move(table)} {}

bool RowDiff::same_key(const Row& before, const Row& after) const {
  return std::ranges::all_of(shape_.key,
                             [&](std::size_t i) { return identical(before[i], after[i]); });
}

bool RowDiff::same_cells(const Row& before, const Row& after) const {
  for (std::size_t i = 0; i < shape_.columns.size(); ++i) {
    if (shape_.columns[i].presence != Presence::kDropped && !identical(before[i], after[i])) {
      return false;
    }
  }
  return true;
}

void RowDiff::add_lone(Side side, Row row) {
  const bool deleted = side == Side::kBefore;
  ++(deleted ? change_.deleted : change_.inserted);
  if (!wants_rows()) return;
  RowChange change{.kind = deleted ? ChangeKind::kRemoved : ChangeKind::kAdded, .key = key_of(row)};
  for (std::size_t i = 0; i < shape_.columns.size(); ++i) {
    if (shape_.columns[i].presence == (deleted ? Presence::kAdded : Presence::kDropped)) continue;
    CellChange& cell = change.cells.emplace_back(CellChange{.column = shape_.columns[i].name});
    (deleted ? cell.before : cell.after) = std::move(row[i]);
  }
  change_.rows.push_back(std::move(change));
}

void RowDiff::add_pair(Row before, Row after) {
  ++change_.updated;
  if (!wants_rows()) return;
  RowChange change{.key = key_of(after)};
  for (std::size_t i = 0; i < shape_.columns.size(); ++i) {
    const auto& [name, presence] = shape_.columns[i];
    if (presence == Presence::kDropped) continue;
    if (!identical(before[i], after[i])) {
      if (presence == Presence::kAdded) before[i] = Null{};
      change.cells.push_back({name, std::move(before[i]), std::move(after[i])});
    } else if (shape_.key.empty()) {
      change.key.push_back({name, std::move(after[i])});
    }
  }
  change_.rows.push_back(std::move(change));
}

Result<void> RowDiff::add_unmatched(Side side, const Row& row, std::int64_t position) {
  if (!spill_) {
    sqlite_api::Database database = TRY(sqlite_api::Database::open_temporary());
    TRY(database.run_script(kSpillSchema));
    auto insert = TRY(database.prepare("INSERT INTO spilled VALUES (?, ?, ?, ?)"));
    spill_.emplace(Spill{std::move(database), std::move(insert)});
  }
  Encoder identity;
  for (const std::size_t i : shape_.key) encode_value(identity, row[i]);
  if (shape_.key.empty()) encode_value(identity, position);
  Encoder cells;
  Encoder compared;
  for (std::size_t i = 0; i < shape_.columns.size(); ++i) {
    const bool counts = shape_.columns[i].presence != Presence::kDropped;
    if (const std::string* data = long_bytes_of(row[i])) {
      const std::string ticket = TRY(long_values_.put(*data));
      const bool is_bytes = std::holds_alternative<Bytes>(row[i]);
      cells.flag(true).flag(is_bytes).text(ticket);
      if (counts) compared.flag(true).flag(is_bytes).raw(Fingerprint::of(*data).view());
    } else {
      encode_value(cells.flag(false), row[i]);
      if (counts) encode_value(compared.flag(false), row[i]);
    }
  }
  return spill_->insert.run({std::int64_t{side == Side::kBefore ? -1 : 1},
                             sqlite_api::Blob{identity.bytes()},
                             sqlite_api::Blob{Fingerprint::of(compared.bytes()).view()},
                             sqlite_api::Blob{cells.bytes()}});
}

Result<TableChange> RowDiff::finish(const Context& context) {
  if (spill_) TRY(match_spilled(spill_->database, context));
  return std::move(change_);
}

std::vector<Cell> RowDiff::key_of(const Row& row) const {
  std::vector<Cell> key;
  key.reserve(shape_.key.size());
  for (const std::size_t i : shape_.key) key.push_back({shape_.columns[i].name, row[i]});
  return key;
}

Result<void> RowDiff::match_spilled(const sqlite_api::Database& database, const Context& context) {
  // Once enough rows are shown, the others are only counted.
  const auto load = [&](std::int64_t id) {
    return wants_rows() ? load_row(database, long_values_, id) : Row();
  };
  auto unmatched = TRY(database.prepare(kUnmatchedRows));
  for (bool more = TRY(unmatched.step()); more;) {
    TRY(context.check());
    const Side side = unmatched.integer(0) < 0 ? Side::kBefore : Side::kAfter;
    const std::string identity = unmatched.text(1);
    Row row = TRY(load(unmatched.integer(2)));
    more = TRY(unmatched.step());
    if (more && side == Side::kBefore && unmatched.integer(0) > 0 &&
        unmatched.view(1) == identity) {
      Row after = TRY(load(unmatched.integer(2)));
      add_pair(std::move(row), std::move(after));
      more = TRY(unmatched.step());
    } else {
      add_lone(side, std::move(row));
    }
  }
  return {};
}

}  // namespace agents::rows
