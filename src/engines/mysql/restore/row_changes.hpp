#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/merge/row_spool.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// What turns one version of a table's rows into another. Rows with the same key are paired; without
// a key, a row that differs is deleted and inserted.
class RowChanges {
 public:
  using UpdateSink = std::function<Result<void>(std::string_view before, std::string_view after)>;
  // Any may be empty.
  struct Sinks {
    rows::LineSink deleted;
    UpdateSink updated;
    rows::LineSink inserted;
  };

  // Both have the same columns, and must outlive it. The key is that of `before`.
  RowChanges(const rows::Table& before, const rows::Table& after, const Job& job)
      : before_(before), after_(after), job_(job) {}

  // Reads the pieces that differ from the store. The kinds of change come in no order.
  Result<void> for_each(const Sinks& sinks);

  [[nodiscard]] std::string key_of(std::string_view line) const;

 private:
  using Pieces = std::span<const rows::Piece* const>;

  Result<void> pair_in_memory(Pieces before, Pieces after, const Sinks& sinks) const;
  Result<void> pair_on_disk(Pieces before, Pieces after, const Sinks& sinks);

  const rows::Table& before_;
  const rows::Table& after_;
  Job job_;
  std::optional<rows::RowSpool> spool_;
};

}  // namespace agents::engines::mysql
