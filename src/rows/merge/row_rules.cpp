#include "rows/merge/row_rules.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/row_text.hpp"

namespace agents::rows {
namespace {

Role always_ours(std::size_t /*column*/) {
  return Role::kOurs;
}

std::uint64_t copies_in(const std::vector<Copies>& rows) {
  std::uint64_t count = 0;
  for (const Copies& each : rows) count += each.count;
  return count;
}

// Hands out a list's rows one copy at a time.
class CopyCursor {
 public:
  explicit CopyCursor(std::span<const Copies> rows) : rest_(rows) {}

  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    const Copies& first = rest_.front();
    if (++taken_ == first.count) {
      rest_ = rest_.subspan(1);
      taken_ = 0;
    }
    return first.line;
  }

 private:
  std::span<const Copies> rest_;
  std::uint64_t taken_ = 0;
};

std::optional<Fields> fields_in(std::optional<std::string_view> line) {
  return line ? std::optional(split(*line, '\t')) : std::nullopt;
}

Three<std::optional<Fields>> first_copies(const RowGroup& group) {
  Three<std::optional<Fields>> row;
  for (const Role role : kRoles) row[role] = fields_in(CopyCursor(group.rows[role]).next());
  return row;
}

// Nothing if that version lacks the row or the column.
std::optional<std::string_view> cell_of(const MergedColumn& column, Role role,
                                        const Three<std::optional<Fields>>& row) {
  const std::optional<Fields>& fields = row[role];
  if (!fields || !column.has_field(role)) return std::nullopt;
  return column.field(role, *fields);
}

}  // namespace

Result<void> RowRules::merge(const RowGroup& group, const EditSink& sink) {
  const auto is_repeated = [&](Role role) { return copies_in(group.rows[role]) > 1; };
  if (ColumnLayout::is_of_bag(group.key)) return merge_bag(group, sink);
  if (std::ranges::none_of(kRoles, is_repeated)) return merge_keyed(group, sink);
  merge_.block(TRY(about(nullptr, first_copies(group), "several rows have this key")));
  return keep(group, sink);
}

Result<void> RowRules::keep(const RowGroup& group, const EditSink& sink) {
  CopyCursor rows(group.rows.ours);
  while (const auto line = rows.next()) TRY(sink(line, TRY(carry_over(*line))));
  return {};
}

Result<std::string> RowRules::carry_over(std::string_view line) {
  return compose({.ours = split(line, '\t')}, always_ours);
}

Result<void> RowRules::merge_keyed(const RowGroup& group, const EditSink& sink) {
  const Versions row = first_copies(group);
  const auto ours = CopyCursor(group.rows.ours).next();
  if (row.ours && row.theirs) return sink(ours, TRY(merge_cells(row)));
  const bool overwrites = merge_.on_conflict == OnConflict::kOverwrite;
  if (!merge_.selection.columns.empty() || (!row.ours && !row.theirs)) return keep(group, sink);
  if (row.ours) {
    const bool goes = row.base && (!TRY(clashes_with_deletion(Role::kOurs, row)) || overwrites);
    return goes ? sink(ours, std::nullopt) : keep(group, sink);
  }
  if (row.base && !(TRY(clashes_with_deletion(Role::kTheirs, row)) && overwrites)) return {};
  TRY(check_nothing_is_left_behind(row));
  return sink(std::nullopt, TRY(compose(row, always_ours)));
}

Result<std::string> RowRules::merge_cells(const Versions& row) {
  std::vector<Role> owners;
  bool is_left = false;
  for (const MergedColumn& column : layout_.columns) {
    const std::optional<Role> owner = TRY(owner_of_cell(column, row));
    const char* reason = row.base ? "the cell was changed since" : "another row has this key now";
    if (column.in.ours == nullptr) reason = "the column was dropped since";
    if (!owner && !TRY(report(column, row, reason))) is_left = true;
    owners.push_back(owner.value_or(Role::kTheirs));
  }
  return compose(row, [&](std::size_t at) { return is_left ? Role::kOurs : owners[at]; });
}

// Nothing if the cell conflicts.
Result<std::optional<Role>> RowRules::owner_of_cell(const MergedColumn& column,
                                                    const Versions& row) {
  const auto ours = cell_of(column, Role::kOurs, row);
  const auto theirs = cell_of(column, Role::kTheirs, row);
  auto base = cell_of(column, Role::kBase, row);
  if (!theirs || ours == theirs || base == theirs || !takes_cells_of(column)) return Role::kOurs;
  if (!ours) return base && !column.kept ? std::nullopt : std::optional(Role::kTheirs);
  std::optional<std::string> filler;
  if (row.base && !base) filler = TRY(source_.default_of(column.defined_by, column.definition()));
  std::string room;
  if (filler) base = abridged(*filler, room);
  if (base == theirs) return Role::kOurs;
  return base == ours ? std::optional(Role::kTheirs) : std::nullopt;
}

Result<bool> RowRules::clashes_with_deletion(Role side, const Versions& row) {
  bool clashes = false;
  for (const MergedColumn& column : layout_.columns) {
    const auto before = cell_of(column, Role::kBase, row);
    const auto after = cell_of(column, side, row);
    if (!before || !after || before == after) continue;
    clashes = true;
    TRY(report(column, row,
               side == Role::kOurs ? "the row is to go, but was changed since"
                                   : "the row was deleted since"));
  }
  return clashes;
}

Result<void> RowRules::check_nothing_is_left_behind(const Versions& row) {
  for (const MergedColumn& column : layout_.columns) {
    if (!column.may_be_renamed || column.kept) continue;
    if (cell_of(column, Role::kTheirs, row).value_or(kNullField) == kNullField) continue;
    TRY(report(column, row,
               "the column was dropped or renamed since, so the row comes without it"));
  }
  return {};
}

Result<void> RowRules::merge_bag(const RowGroup& group, const EditSink& sink) {
  const Three<std::uint64_t> copies{copies_in(group.rows.base), copies_in(group.rows.ours),
                                    copies_in(group.rows.theirs)};
  if (!merge_.selection.columns.empty()) return keep(group, sink);
  std::uint64_t wanted = copies.theirs == copies.base ? copies.ours : copies.theirs;
  const bool is_done = merge_.resumes && copies.ours == copies.theirs;
  if (copies.theirs != copies.base && copies.ours != copies.base && !is_done) {
    Conflict conflict = TRY(
        about(nullptr, first_copies(group), "both sides have changed the number of its copies"));
    conflict.base = static_cast<std::int64_t>(copies.base);
    conflict.ours = static_cast<std::int64_t>(copies.ours);
    conflict.theirs = static_cast<std::int64_t>(copies.theirs);
    if (!merge_.settle(std::move(conflict))) wanted = copies.ours;
  }
  CopyCursor ours(group.rows.ours);
  CopyCursor theirs(group.rows.theirs);
  for (std::uint64_t i = 0; i < wanted; ++i) {
    const auto line = ours.next();
    const Versions row{.ours = fields_in(line), .theirs = fields_in(theirs.next())};
    if (!line) TRY(check_nothing_is_left_behind(row));
    TRY(sink(line, TRY(compose(row, always_ours))));
  }
  while (const auto line = ours.next()) TRY(sink(line, std::nullopt));
  return {};
}

Result<std::string> RowRules::compose(const Versions& row,
                                      const std::function<Role(std::size_t)>& first) {
  std::string line;
  for (std::size_t at = 0; at < layout_.columns.size(); ++at) {
    const MergedColumn& column = layout_.columns[at];
    if (!column.kept || !column.definition().stored) continue;
    auto cell = cell_of(column, first(at), row);
    if (!cell) cell = cell_of(column, first(at) == Role::kOurs ? Role::kTheirs : Role::kOurs, row);
    if (cell) {
      make_room(line, cell->size());
      line.append(*cell).push_back('\t');
      continue;
    }
    const auto filler = TRY(source_.default_of(column.defined_by, column.definition()));
    if (!filler) {
      merge_.block(TRY(
          about(&column, row, "the row needs the column's default, which cannot be worked out")));
    }
    line.append(filler ? std::string_view(*filler) : kNullField).push_back('\t');
  }
  if (!line.empty()) line.pop_back();
  return line;
}

bool RowRules::takes_cells_of(const MergedColumn& column) const {
  const std::vector<std::string>& chosen = merge_.selection.columns;
  return chosen.empty() || std::ranges::count(chosen, column.name()) > 0 ||
         std::ranges::count(chosen, column.in.theirs->name) > 0;
}

Result<bool> RowRules::report(const MergedColumn& column, const Versions& row, std::string reason) {
  const bool is_listed = merge_.conflicts.listed.size() < Conflicts::kMaxListed;
  return merge_.settle(is_listed ? TRY(about(&column, row, std::move(reason))) : Conflict());
}

Result<Conflict> RowRules::about(const MergedColumn* column, const Versions& row,
                                 std::string reason) const {
  const auto value = [&](const MergedColumn& of, Role role) -> Result<std::optional<Value>> {
    const auto cell = cell_of(of, role, row);
    if (!cell) return std::nullopt;
    std::string room;
    return source_.value_of(role, *of.in[role], TRY(long_fields_.expand(*cell, room)));
  };
  Conflict conflict{.object = table_, .reason = std::move(reason)};
  for (const Role role : {Role::kTheirs, Role::kOurs, Role::kBase}) {
    const std::optional<Fields>& fields = row[role];
    if (!fields) continue;
    for (const MergedColumn* part : layout_.columns_of_identity(role, *fields)) {
      Value cell = TRY(value(*part, role)).value_or(Value());
      conflict.key.push_back({part->in.ours->name, std::move(cell)});
    }
    break;
  }
  if (column == nullptr) return conflict;
  conflict.column = column->name();
  conflict.base = TRY(value(*column, Role::kBase));
  conflict.ours = TRY(value(*column, Role::kOurs));
  conflict.theirs = TRY(value(*column, Role::kTheirs));
  return conflict;
}

}  // namespace agents::rows
