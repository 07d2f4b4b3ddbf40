#include "engines/postgres/restore/row_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"

namespace agents::engines::postgres {
namespace {

using rows::Side;

std::uint64_t short_hash(std::string_view bytes) {
  return std::bit_cast<std::array<std::uint64_t, 2>>(Fingerprint::of(bytes).bytes)[0];
}

// For each column, a sum over the rows of a hash of its value with the row's key.
class ColumnSums {
 public:
  explicit ColumnSums(std::size_t columns) : sums_(columns) {}

  void add(std::string_view line, std::uint64_t key) {
    const std::vector<std::string_view> fields = split(line, '\t');
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const std::uint64_t value = short_hash(fields.at(i));
      sums_[i] += (value ^ key) * ((value + key) | 1U);
    }
  }

  [[nodiscard]] std::vector<std::size_t> differing_from(const ColumnSums& other) const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      if (sums_[i] != other.sums_[i]) columns.push_back(i);
    }
    return columns;
  }

 private:
  std::vector<std::uint64_t> sums_;
};

}  // namespace

std::string RowChanges::OldRow::ctid() const {
  return fmt::format("({},{})", block, offset);
}

Result<RowChanges> RowChanges::find(Link& link, const RowSync& table, Pairing pairing,
                                    const Job& job) {
  RowChanges changes(
      table, std::move(pairing),
      TRY(rows::MultisetDifference::between(table.present->pieces, table.target->pieces, job)),
      job);
  TRY(changes.locate_old_rows(link));
  changes.has_inserts_ = !changes.unmatched_.pieces(Side::kAfter).empty();
  if (changes.pairing_ && changes.has_inserts_ && !changes.old_rows_.empty())
    TRY(changes.pair_rows());
  changes.deletes_ = static_cast<std::uint64_t>(
      std::ranges::count(changes.old_rows_, Fate::kDeleted, &OldRow::fate));
  return changes;
}

std::uint64_t RowChanges::updated_rows() const {
  return static_cast<std::uint64_t>(std::ranges::count(old_rows_, Fate::kUpdated, &OldRow::fate));
}

bool RowChanges::updates(std::string_view column) const {
  return std::ranges::any_of(
      columns_, [&](std::size_t i) { return table().stored.columns[i].name == column; });
}

Result<void> RowChanges::for_each_delete(const Sink& sink) const {
  for (const OldRow& row : old_rows_) {
    if (row.fate == Fate::kDeleted) TRY(sink(row.ctid(), {}));
  }
  return {};
}

Result<void> RowChanges::for_each_update(const Sink& sink) {
  return walk(Side::kAfter, [&](std::string_view line, std::uint64_t /*key*/, const OldRow* old) {
    return old != nullptr && old->fate == Fate::kUpdated ? sink(old->ctid(), line) : Result<void>();
  });
}

Result<void> RowChanges::for_each_insert(const Sink& sink) {
  return walk(Side::kAfter, [&](std::string_view line, std::uint64_t /*key*/, const OldRow* old) {
    return old == nullptr ? sink({}, line) : Result<void>();
  });
}

std::uint64_t RowChanges::key_of(std::string_view line, std::uint64_t position) const {
  if (!pairing_ || pairing_->empty()) return position;
  const std::vector<std::string_view> fields = split(line, '\t');
  std::string key;
  for (const std::size_t column : *pairing_) key.append(fields.at(column)) += '\t';
  return short_hash(key);
}

Result<void> RowChanges::locate_old_rows(Link& link) {
  std::vector<std::uint64_t> ranges;
  std::uint64_t most_rows = 0;
  for (const rows::Piece* piece : unmatched_.pieces(Side::kBefore)) {
    ranges.push_back(piece->mark);
    most_rows += piece->sum.rows;
  }
  if (ranges.empty()) return {};
  old_rows_.reserve(most_rows);  // To grow would take twice the memory.
  const auto note = [&](std::uint64_t /*range*/, std::string_view ctid, std::string_view line) {
    if (!unmatched_.claim(Side::kBefore, line)) return Result<void>();
    const std::vector<std::string_view> place = split(ctid.substr(1, ctid.size() - 2), ',');
    old_rows_.push_back(
        {.key = key_of(line, old_rows_.size()),
         .content = short_hash(line),
         .block = static_cast<std::uint32_t>(parse_integer(place.at(0)).value_or(0)),
         .offset = static_cast<std::uint16_t>(parse_integer(place.at(1)).value_or(0))});
    return Result<void>();
  };
  TRY(while_reading(link, table(), [&] { return read_ranges(link, table(), ranges, note); }));
  std::ranges::sort(old_rows_, {}, &OldRow::key);
  return {};
}

Result<void> RowChanges::pair_rows() {
  ColumnSums before(table().stored.columns.size());
  ColumnSums after = before;
  has_inserts_ = false;
  TRY(walk(Side::kAfter, [&](std::string_view line, std::uint64_t key, OldRow* old) {
    has_inserts_ = has_inserts_ || old == nullptr;
    if (old != nullptr) old->fate = old->content == short_hash(line) ? Fate::kKept : Fate::kUpdated;
    if (old != nullptr && old->fate == Fate::kUpdated) after.add(line, key);
    return Result<void>();
  }));
  TRY(walk(Side::kBefore, [&](std::string_view line, std::uint64_t key, OldRow* old) {
    if (old == nullptr || old->fate != Fate::kUpdated) return Result<void>();
    old->met = old->content == short_hash(line);  // Another row may have the same key.
    if (old->met) before.add(line, key);
    return Result<void>();
  }));
  columns_ = after.differing_from(before);
  return {};
}

Result<void> RowChanges::walk(Side side, const Visitor& visit) {
  for (OldRow& row : old_rows_) row.met = false;
  std::uint64_t position = 0;
  const auto meet = [&](std::string_view line) {
    if (!pairing_ || old_rows_.empty()) return visit(line, 0, nullptr);
    const std::uint64_t key = key_of(line, position++);
    const auto found = std::ranges::lower_bound(old_rows_, key, {}, &OldRow::key);
    const bool is_free =
        found != old_rows_.end() && found->key == key && !std::exchange(found->met, true);
    return visit(line, key, is_free ? &*found : nullptr);
  };
  return unmatched_.for_each(side, meet, *job_);
}

}  // namespace agents::engines::postgres
