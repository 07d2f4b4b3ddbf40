#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agents/changes.hpp"
#include "agents/context.hpp"
#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"

namespace agents::rows {

// The remarks on an object that has changed. If it is not yet among the changes, it is added.
[[nodiscard]] std::vector<std::string>& details_of(DatabaseChanges& changes, std::string_view type,
                                                   std::string_view name);

// What an engine can tell, without reading rows, of a table that has gone and a new one.
enum class Likeness { kUnrelated, kSameShape, kSameRows };

// Pairs the tables of two states, and gathers the rows that differ. A table that has gone counts as
// renamed to a new one of the same shape that holds most of its rows.
template <class Table>
class TableComparison {
 public:
  using Pair = Counterparts<Table>;

  virtual ~TableComparison() = default;

  // Adds to `changes`, which has the definitions that differ. Both lists are sorted by name.
  Result<void> compare_tables(const std::vector<Table>& before, const std::vector<Table>& after,
                              DatabaseChanges& changes, std::size_t max_rows,
                              const Context& context) {
    std::vector<Pair> tables =
        pair_up(before, after, [this](const Table& table) { return name_of(table); });
    join_renamed(tables, changes);
    for (const Pair& table : tables) {
      TRY(context.check());
      std::vector<std::string> details;
      auto rows = rows_of(table, max_rows, details);
      if (!rows && !concerns_one_table(rows.error())) return Failure(rows.error());
      if (!rows) details.push_back("its rows cannot be compared: " + rows.error().message);
      if (rows && rows->total() > 0) changes.tables.push_back(std::move(*rows));
      for (std::string& detail : details) remark(changes, table.either(), std::move(detail));
    }
    return {};
  }

 protected:
  [[nodiscard]] virtual std::string_view name_of(const Table& table) const = 0;
  [[nodiscard]] virtual Likeness likeness(const Table& gone, const Table& made) = 0;
  virtual Result<std::uint64_t> count_rows(const Table& table) = 0;
  // What else there is to say of the table, such as of its columns, goes to `details`.
  virtual Result<TableChange> rows_of(const Pair& table, std::size_t max_rows,
                                      std::vector<std::string>& details) = 0;
  // One corrupt or unreadable table must not hide the changes in the others.
  [[nodiscard]] virtual bool concerns_one_table(const Error& /*error*/) const { return false; }

 private:
  // For each new table, so that many tables of one shape do not take quadratic time.
  static constexpr int kMostRowComparisons = 4;

  void remark(DatabaseChanges& changes, const Table& table, std::string detail) const {
    details_of(changes, "table", name_of(table)).push_back(std::move(detail));
  }

  void join_renamed(std::vector<Pair>& tables, DatabaseChanges& changes) {
    for (Pair& made : tables) {
      if (made.before != nullptr || made.after == nullptr) continue;
      Pair* gone = find_predecessor(*made.after, tables);
      if (gone == nullptr) continue;
      made.before = std::exchange(gone->before, nullptr);
      remark(changes, *made.before, "renamed to " + std::string(name_of(*made.after)));
      remark(changes, *made.after, "renamed from " + std::string(name_of(*made.before)));
    }
    std::erase_if(tables, [](const Pair& table) { return !table.before && !table.after; });
  }

  Pair* find_predecessor(const Table& made, std::vector<Pair>& tables) {
    std::vector<Pair*> candidates;
    for (Pair& gone : tables) {
      if (gone.before == nullptr || gone.after != nullptr) continue;
      const Likeness found = likeness(*gone.before, made);
      if (found == Likeness::kSameRows) return &gone;
      if (found == Likeness::kSameShape && std::ssize(candidates) < kMostRowComparisons) {
        candidates.push_back(&gone);
      }
    }
    // A failure here comes up again when the tables are compared.
    const auto found = std::ranges::find_if(candidates, [&](const Pair* gone) {
      return keeps_most_rows(*gone->before, made).value_or(false);
    });
    return found == candidates.end() ? nullptr : *found;
  }

  Result<bool> keeps_most_rows(const Table& gone, const Table& made) {
    std::vector<std::string> unused;
    const TableChange rows = TRY(rows_of({&gone, &made}, 0, unused));
    return 2 * (rows.deleted + rows.updated) < TRY(count_rows(gone));
  }
};

}  // namespace agents::rows
