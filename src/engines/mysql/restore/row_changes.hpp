#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/merge/row_spool.hpp"
#include "rows/multiset_difference.hpp"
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
  // The rows that only one version has. If they are few, they are read from the store once.
  class Unmatched {
   public:
    Unmatched(rows::MultisetDifference difference, const Job& job)
        : difference_(std::move(difference)), job_(job) {}

    Result<void> read(rows::Side side, const rows::LineSink& sink);
    // At most.
    [[nodiscard]] std::uint64_t bytes_to_pair() const;

   private:
    rows::MultisetDifference difference_;
    Job job_;
    std::array<std::optional<std::vector<std::string>>, 2> kept_;
  };

  Result<void> pair_in_memory(Unmatched& unmatched, const Sinks& sinks) const;
  Result<void> pair_on_disk(Unmatched& unmatched, const Sinks& sinks);

  const rows::Table& before_;
  const rows::Table& after_;
  Job job_;
  std::optional<Unmatched> unmatched_;
  std::optional<rows::RowSpool> spool_;
};

}  // namespace agents::engines::mysql
