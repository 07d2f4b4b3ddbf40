#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "rows/merge/row_spool.hpp"
#include "rows/multiset_difference.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// The first two are abridged outside the key, as in long_fields.hpp.
struct RowUpdate {
  std::string_view before;
  std::string_view after;
  std::string_view line;  // All of `after`.
};

// What turns one version of a table's rows into another. Rows with the same key are paired; without
// a key, a row that differs is deleted and inserted.
class RowChanges {
 public:
  // Any may be empty.
  struct Sinks {
    rows::LineSink deleted;  // Abridged outside the key, if there is one.
    std::function<Result<void>(const RowUpdate&)> updated;
    rows::LineSink inserted;
  };

  // Both have the same columns, and must outlive it. The key is that of `before`.
  RowChanges(const rows::Table& before, const rows::Table& after, const Job& job)
      : before_(before), after_(after), job_(job) {}

  // Reads the pieces that differ from the store. The kinds of change come in no order.
  Result<void> for_each(const Sinks& sinks);

  [[nodiscard]] std::string key_of(std::string_view line) const;

 private:
  Result<void> read_old_rows(const rows::LineSink& sink);
  Result<void> pass_on(std::string_view before, std::string_view line, const Sinks& sinks) const;
  Result<void> pair_in_memory(const Sinks& sinks);
  Result<void> pair_on_disk(const Sinks& sinks);

  const rows::Table& before_;
  const rows::Table& after_;
  Job job_;
  std::optional<rows::MultisetDifference> unmatched_;
  std::optional<rows::RowSpool> spool_;
};

}  // namespace agents::engines::mysql
