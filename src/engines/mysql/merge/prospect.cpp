#include "engines/mysql/merge/prospect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/restore/plan.hpp"
#include "rows/merge/row_spool.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::mysql {
namespace {

using ChangeSink = std::function<Result<void>(Role, std::string_view line)>;

// Passes on the rows that only one of the two has, in those columns. They include a key.
Result<void> for_each_change(const rows::Table& ours, const rows::Table& goal,
                             const std::vector<rows::Column>& columns, const ChangeSink& sink,
                             const Job& job) {
  auto differing = TRY(rows::MultisetDifference::between(ours.pieces, goal.pieces, job, {}, 0));
  const auto read_both = [&](const ChangeSink& take) -> Result<void> {
    for (const Role role : {Role::kOurs, Role::kTheirs}) {
      const rows::Table& table = role == Role::kOurs ? ours : goal;
      const Projection project(table, columns);
      const rows::LineSink pass = [&](std::string_view line) { return take(role, project(line)); };
      const rows::Side side = role == Role::kOurs ? rows::Side::kBefore : rows::Side::kAfter;
      TRY(ours.columns == goal.columns ? differing.for_each(side, pass, job)
                                       : rows::read_pieces(table.pieces, pass, job));
    }
    return {};
  };
  rows::Sieve sieve;
  Three<rows::RowSum> sums;
  TRY(read_both([&](Role role, std::string_view line) {
    (sieve.*(role == Role::kOurs ? &rows::Sieve::subtract : &rows::Sieve::add))(line, {});
    sums[role].add(line);
    return Result<void>();
  }));
  if (sums.ours == sums.theirs) return {};
  rows::RowSpool spool;
  TRY(read_both([&](Role role, std::string_view line) {
    return sieve.may_differ(line) ? spool.add(line, role, "") : Result<void>();
  }));
  const auto visit = [&](rows::RowGroup& group) {
    if (group.rows.ours.empty()) return sink(Role::kTheirs, group.key);
    return group.rows.theirs.empty() ? sink(Role::kOurs, group.key) : Result<void>();
  };
  return spool.for_each(visit, job.context);
}

bool holds_alike(const TableParts& live, std::span<const TableParts::Column* const> columns) {
  return std::ranges::all_of(columns, [&](const TableParts::Column* column) {
    const TableParts::Column* same = live.column(column->name);
    return same != nullptr && same->name == column->name && same->holding == column->holding &&
           same->generation == column->generation;
  });
}

}  // namespace

Result<Prospect> Prospect::load(Link& link, const std::string& table,
                                std::vector<std::string> columns, const State& present,
                                const State& goal, bool may_build_on_live, const Job& job) {
  const Definition& wanted = *goal.inventory.find(ObjectType::kTable, table);
  const Definition* live = present.inventory.find(ObjectType::kTable, table);
  Prospect prospect{.table = table, .parts = TableParts::of(wanted.text)};
  const rows::Table* stored = goal.table(table);
  if (stored == nullptr) return prospect;
  const std::vector<std::string> key = stored->key_names();
  columns.insert(columns.end(), key.begin(), key.end());
  const auto used = with_inputs(prospect.parts, columns);
  std::vector<rows::Column> fields;
  for (const rows::Column& column : stored->columns) {
    if (std::ranges::count(used, prospect.parts.column(column.name)) == 0) continue;
    fields.push_back(column);
    if (key.empty() || std::ranges::count(key, column.name) > 0) prospect.shown.push_back(column);
  }
  const bool is_alike = may_build_on_live && live != nullptr &&
                        storage_of(*live) == Storage::kTransactional &&
                        holds_alike(TableParts::of(live->text), used);
  const rows::Table* old_rows = live != nullptr ? covered_rows(present, *live, job.scope) : nullptr;
  const bool is_unchanged =
      old_rows == nullptr || covered_rows(goal, wanted, job.scope) == nullptr ||
      (old_rows->columns == stored->columns && old_rows->sum() == stored->sum());
  const bool is_keyed_alike = !is_unchanged && !key.empty() && key == old_rows->key_names();
  prospect.builds_on_live = is_alike && (is_unchanged || is_keyed_alike);
  if (prospect.builds_on_live && is_unchanged) return prospect;
  const ChangeSink add = [&](Role role, std::string_view line) -> Result<void> {
    auto& scratch = role == Role::kOurs ? prospect.leaving : prospect.arriving;
    if (!scratch) scratch = TRY(ScratchTable::like(link, prospect.parts, *stored, columns, true));
    return scratch->add(line);
  };
  if (prospect.builds_on_live) {
    prospect.key = key;
    TRY(for_each_change(*old_rows, *stored, fields, add, job));
  } else {
    const Projection project(*stored, fields);
    TRY(rows::read_pieces(
        stored->pieces, [&](std::string_view line) { return add(Role::kTheirs, project(line)); },
        job));
  }
  if (prospect.leaving) TRY(prospect.leaving->flush());
  if (prospect.arriving) TRY(prospect.arriving->flush());
  return prospect;
}

std::string Prospect::stays(const std::string& row_of) const {
  if (!leaving) return "TRUE";
  return fmt::format("NOT EXISTS (SELECT 1 FROM {} WHERE {})", leaving->name(),
                     agreement(leaving->name(), key, row_of, key));
}

std::string agreement(const std::string& one, const std::vector<std::string>& ones,
                      const std::string& other, const std::vector<std::string>& others) {
  std::string condition = "TRUE";
  for (std::size_t i = 0; i < ones.size(); ++i) {
    condition +=
        fmt::format(" AND {}.{} = {}.{}", one, quote_name(ones[i]), other, quote_name(others[i]));
  }
  return condition;
}

}  // namespace agents::engines::mysql
