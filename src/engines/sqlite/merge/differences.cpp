#include "engines/sqlite/merge/differences.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/long_fields.hpp"
#include "rows/merge/row_spool.hpp"

namespace agents::engines::sqlite {
namespace {

// As RowCursor::next(), but it does not hold on to long values outside the key.
Result<bool> next_abridged(RowCursor& cursor, std::span<const std::size_t> key, TableRow& row) {
  const bool has_row = TRY(cursor.next(row));
  std::string room;
  if (rows::abridged(row.line, room, key).size() < row.line.size()) row.line.swap(room);
  return has_row;
}

Result<void> compare_by_rowid(const Table& before, const Table& after, const Ranges& ranges,
                              const DifferenceVisitor& visit) {
  RowCursor old_rows = TRY(RowCursor::open(before, ranges));
  RowCursor new_rows = TRY(RowCursor::open(after, ranges));
  const std::vector<std::size_t> key = before.key_places();
  std::string room;
  TableRow old_row;
  TableRow new_row;
  bool has_old = TRY(next_abridged(old_rows, key, old_row));
  bool has_new = TRY(new_rows.next(new_row));
  while (has_old || has_new) {
    const bool takes_old = has_old && (!has_new || old_row.rowid <= new_row.rowid);
    const bool takes_new = has_new && (!has_old || new_row.rowid <= old_row.rowid);
    if (!takes_old || !takes_new || old_row.line != rows::abridged(new_row.line, room, key)) {
      TRY(visit(takes_old ? &old_row : nullptr, takes_new ? &new_row : nullptr));
    }
    if (takes_old) has_old = TRY(next_abridged(old_rows, key, old_row));
    if (takes_new) has_new = TRY(new_rows.next(new_row));
  }
  return {};
}

Result<void> for_each_keyed_line(
    const Table& table,
    const std::function<Result<void>(const std::string& key, const std::string& line)>& visit) {
  const std::vector<std::size_t> places = table.key_places();
  return for_each_row(table, all_rowids(), [&](const TableRow& row) {
    const std::vector<std::string_view> fields = split(row.line, '\t');
    std::string key;
    for (const std::size_t at : places) key.append(fields.at(at)).push_back('\t');
    return visit(key, row.line);
  });
}

// The order of the keys may be one that only the application knows.
Result<void> compare_by_key(const Table& before, const Table& after, const DifferenceVisitor& visit,
                            const Context& context) {
  rows::Sieve sieve;
  rows::RowSpool spool;
  for (const bool is_sifted : {false, true}) {
    for (const Role role : {Role::kBase, Role::kTheirs}) {
      const bool is_old = role == Role::kBase;
      TRY(for_each_keyed_line(is_old ? before : after, [&](const auto& key, const auto& line) {
        if (is_sifted) return sieve.may_differ(key) ? spool.add(key, role, line) : Result<void>();
        (sieve.*(is_old ? &rows::Sieve::subtract : &rows::Sieve::add))(key, line);
        return Result<void>();
      }));
    }
  }
  const auto first_of = [](const std::vector<rows::Copies>& found) {
    return found.empty() ? std::nullopt : std::optional(TableRow{.line = found.front().line});
  };
  return spool.for_each(
      [&](const rows::RowGroup& group) {
        const std::optional<TableRow> old_row = first_of(group.rows.base);
        const std::optional<TableRow> new_row = first_of(group.rows.theirs);
        if (old_row == new_row) return Result<void>();
        return visit(old_row ? &*old_row : nullptr, new_row ? &*new_row : nullptr);
      },
      context);
}

}  // namespace

Result<bool> have_same_rows(const Table& one, const Table& other, const Ranges& ranges) {
  RowCursor first = TRY(RowCursor::open(one, ranges));
  RowCursor second = TRY(RowCursor::open(other, ranges));
  for (TableRow a, b; a == b;) {
    const bool more = TRY(next_abridged(first, {}, a));
    if (TRY(next_abridged(second, {}, b)) != more) return false;
    if (!more) return true;
  }
  return false;
}

Result<void> for_each_difference(const Table& before, const Table& after, const Ranges& ranges,
                                 const DifferenceVisitor& visit, const Context& context) {
  if (ranges.empty()) return {};
  return after.has_rowid ? compare_by_rowid(before, after, ranges, visit)
                         : compare_by_key(before, after, visit, context);
}

}  // namespace agents::engines::sqlite
