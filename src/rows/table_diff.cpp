#include "rows/table_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/dropped_column.hpp"
#include "sql/schema_diff.hpp"

namespace agents::rows {
namespace {

using Presence = RowShape::Presence;

constexpr std::size_t kAbsent = SIZE_MAX;

std::size_t place_of(const Table& table, const std::string& column) {
  const auto found = std::ranges::find(table.columns, column, &Column::name);
  return found == table.columns.end() ? kAbsent
                                      : static_cast<std::size_t>(found - table.columns.begin());
}

// A column was renamed if a new one of its type has its place, and every row reads as before.
Table with_new_names(const Table& before, const Table& after) {
  Table renamed{.columns = before.columns, .key = before.key};
  if (before.columns.size() != after.columns.size() || before.pieces.empty() ||
      before.sum() != after.sum()) {
    return renamed;
  }
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    if (place_of(before, after.columns[i].name) == kAbsent &&
        place_of(after, before.columns[i].name) == kAbsent &&
        before.columns[i].type == after.columns[i].type) {
      renamed.columns[i].name = after.columns[i].name;
    }
  }
  return renamed;
}

// Both versions' rows, laid out on the new columns followed by the dropped ones.
class Layout {
 public:
  Layout(const Table& before, const Table& after) {
    for (const Column& column : after.columns) add(column, before, after);
    for (const Column& column : before.columns) {
      if (place_of(after, column.name) == kAbsent) add(column, before, after);
    }
    const auto is_old = [&](std::size_t i) { return slots_[i].before != kAbsent; };
    if (std::ranges::all_of(after.key, is_old)) shape_.key = after.key;
  }

  const RowShape& shape() const { return shape_; }

  bool is_unchanged() const {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].before != i || slots_[i].after != i) return false;
    }
    return true;
  }

  Row values(Side side, std::string_view line) const {
    const std::vector<std::string_view> fields = split(line, '\t');
    Row row;
    row.reserve(slots_.size());
    for (const Slot& slot : slots_) {
      const std::string& charset = side == Side::kBefore ? slot.old_charset : slot.new_charset;
      auto text = decode_as_utf8(slot.field(side, fields), charset);
      row.push_back(text ? take_value(slot.kind, std::move(*text)) : Value());
    }
    return row;
  }

  std::string compared(Side side, std::string_view line) const {
    const std::vector<std::string_view> fields = split(line, '\t');
    std::string text;
    for (const Slot& slot : slots_) {
      if (slot.after != kAbsent) text.append(slot.field(side, fields)).push_back('\t');
    }
    return text;
  }

 private:
  struct Slot {
    std::size_t before = kAbsent;
    std::size_t after = kAbsent;
    ValueKind kind = ValueKind::kText;
    std::string filler;  // The field of the side that lacks the column.
    std::string old_charset;
    std::string new_charset;

    std::string_view field(Side side, const std::vector<std::string_view>& fields) const {
      const std::size_t place = side == Side::kBefore ? before : after;
      return place < fields.size() ? fields[place] : filler;
    }
  };

  void add(const Column& column, const Table& before, const Table& after) {
    Slot slot{place_of(before, column.name), place_of(after, column.name), column.kind};
    append_field(slot.filler, slot.before == kAbsent ? column.filler : std::nullopt);
    Presence presence = Presence::kBoth;
    if (slot.before != kAbsent) slot.old_charset = before.columns[slot.before].charset;
    if (slot.after != kAbsent) slot.new_charset = after.columns[slot.after].charset;
    if (slot.before == kAbsent) presence = Presence::kAdded;
    if (slot.after == kAbsent) presence = Presence::kDropped;
    shape_.columns.push_back({column.name, presence});
    slots_.push_back(std::move(slot));
  }

  RowShape shape_;
  std::vector<Slot> slots_;
};

std::vector<ColumnInfo> infos_of(const Table& table) {
  std::vector<ColumnInfo> infos;
  infos.reserve(table.columns.size());
  for (const Column& column : table.columns) infos.push_back({column.name, column.type});
  return infos;
}

}  // namespace

Result<TableChange> all_rows(const Table& table, Side side, std::size_t max_rows, const Job& job) {
  const Layout layout(table, table);
  RowDiff diff(table.name, layout.shape(), max_rows);
  std::size_t seen = 0;
  const auto add = [&](std::string_view line) {
    if (seen++ < max_rows) diff.add_lone(side, layout.values(side, line));
    return Result<void>();
  };
  for (const Piece& piece : table.pieces) {
    if (seen < max_rows) TRY(read_piece(piece, add, job));
  }
  TableChange change = TRY(diff.finish(job.context));
  (side == Side::kBefore ? change.deleted : change.inserted) = table.sum().rows;
  return change;
}

Result<TableChange> diff_rows(const Table& before, const Table& after, std::size_t max_rows,
                              const Job& job, std::uint64_t max_rows_in_memory) {
  const Layout layout(with_new_names(before, after), after);
  MultisetDifference::Projection projection;
  if (!layout.is_unchanged()) {
    projection = std::bind_front(&Layout::compared, &layout);
  } else if (before.sum() == after.sum()) {
    return TableChange{.name = after.name};
  } else if (before.pieces.empty() || after.pieces.empty()) {
    return after.pieces.empty() ? all_rows(before, Side::kBefore, max_rows, job)
                                : all_rows(after, Side::kAfter, max_rows, job);
  }
  MultisetDifference unmatched = TRY(MultisetDifference::between(before.pieces, after.pieces, job,
                                                                 projection, max_rows_in_memory));
  RowDiff diff(after.name, layout.shape(), max_rows);
  std::int64_t position = 0;  // No two are equal, so rows without a key are never paired.
  for (const Side side : {Side::kBefore, Side::kAfter}) {
    const auto add = [&](std::string_view line) {
      return diff.add_unmatched(side, layout.values(side, line), ++position);
    };
    TRY(unmatched.for_each(side, add, job));
  }
  return diff.finish(job.context);
}

std::vector<std::string> column_changes(const Table& before, const Table& after) {
  const Table renamed = with_new_names(before, after);
  std::vector<std::string> details =
      sql::describe_column_changes(infos_of(renamed), infos_of(after));
  for (std::size_t i = 0; i < before.columns.size(); ++i) {
    if (before.columns[i].name == renamed.columns[i].name) continue;
    details.push_back(
        fmt::format("column {} renamed to {}", before.columns[i].name, renamed.columns[i].name));
  }
  return details;
}

Result<void> describe_dropped_values(const Table& before, const Table& after, std::size_t max_rows,
                                     std::vector<std::string>& details, const Job& job) {
  const Table renamed = with_new_names(before, after);
  std::map<std::size_t, DroppedColumn> dropped;  // By their places.
  for (std::size_t i = 0; i < before.columns.size(); ++i) {
    if (place_of(after, renamed.columns[i].name) != kAbsent) continue;
    dropped[i].name = before.columns[i].name;
    for (const std::size_t part : before.key) {
      if (part != i) dropped[i].key.push_back(before.columns[part].name);
    }
  }
  if (dropped.empty()) return {};
  const Layout layout(before, before);
  const auto add = [&](std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '\t');
    for (auto& [place, column] : dropped) {
      if (place >= fields.size() || !decode_field(fields[place])) continue;
      if (column.values++ >= max_rows) continue;
      const Row row = layout.values(Side::kBefore, line);
      Row& shown = column.first_rows.emplace_back();
      for (const std::string& part : column.key) shown.push_back(row[place_of(before, part)]);
      shown.push_back(row[place]);
    }
    return Result<void>();
  };
  TRY(read_pieces(before.pieces, add, job));
  for (const auto& [place, column] : dropped) describe_values(column, details);
  return {};
}

}  // namespace agents::rows
