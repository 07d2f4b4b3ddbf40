#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/schema/live_tables.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::postgres {

// A table whose rows are to become the target's. `live` and `present` have the target's columns.
struct RowSync {
  const LiveTable* live = nullptr;
  const rows::Table* present = nullptr;
  const rows::Table* target = nullptr;
};

// The deletes, updates and inserts that get one table there. It keeps 24 bytes for each row that is
// to go or change, and reads the rows themselves from the store.
class RowChanges {
 public:
  // The columns by which an old row is the same as a new one. If there are none, the rows that
  // differ are paired in their order. Without a pairing, no row is updated.
  using Pairing = std::optional<std::vector<std::size_t>>;
  // `ctid` is empty for an insert, and `line` for a delete.
  using Sink = std::function<Result<void>(std::string_view ctid, std::string_view line)>;

  // The table must be locked, and all that the arguments point to must outlive the result.
  static Result<RowChanges> find(Link& link, const RowSync& table, Pairing pairing, const Job& job);

  [[nodiscard]] const LiveTable& table() const { return *table_.live; }
  [[nodiscard]] std::uint64_t deletes() const { return deletes_; }
  [[nodiscard]] std::uint64_t updated_rows() const;
  [[nodiscard]] bool has_inserts() const { return has_inserts_; }
  // Those that differ in any updated row; empty if there is no update.
  [[nodiscard]] const std::vector<std::size_t>& updated_columns() const { return columns_; }
  [[nodiscard]] bool updates(std::string_view column) const;

  void keep_only_deletes() {
    columns_.clear();
    has_inserts_ = false;
  }

  Result<void> for_each_delete(const Sink& sink) const;
  Result<void> for_each_update(const Sink& sink);
  Result<void> for_each_insert(const Sink& sink);

 private:
  enum class Fate : std::uint8_t { kDeleted, kUpdated, kKept };

  // Two rows with one hash would be caught when the table is read back.
  struct OldRow {
    std::uint64_t key = 0;
    std::uint64_t content = 0;
    std::uint32_t block = 0;
    std::uint16_t offset = 0;
    Fate fate = Fate::kDeleted;
    bool met = false;  // In the present walk.

    [[nodiscard]] std::string ctid() const;
  };

  // Takes a row with its key, and the old row that has that key, if none has met it yet.
  using Visitor = std::function<Result<void>(std::string_view line, std::uint64_t key, OldRow*)>;

  RowChanges(const RowSync& table, Pairing pairing, rows::MultisetDifference unmatched,
             const Job& job)
      : table_(table), pairing_(std::move(pairing)), unmatched_(std::move(unmatched)), job_(&job) {}

  std::uint64_t key_of(std::string_view line, std::uint64_t position) const;
  Result<void> locate_old_rows(Link& link);
  Result<void> pair_rows();
  Result<void> walk(rows::Side side, const Visitor& visit);

  RowSync table_;
  Pairing pairing_;
  rows::MultisetDifference unmatched_;
  const Job* job_;
  std::vector<OldRow> old_rows_;  // Sorted by key.
  std::vector<std::size_t> columns_;
  std::uint64_t deletes_ = 0;
  bool has_inserts_ = false;
};

}  // namespace agents::engines::postgres
