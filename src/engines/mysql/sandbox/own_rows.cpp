#include "engines/mysql/sandbox/own_rows.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/restore/row_changes.hpp"

namespace agents::engines::mysql {

Result<rows::Table> with_own_rows(const rows::Table& earlier, const rows::Table& seen,
                                  const rows::Table& later, const Job& job) {
  if (earlier.sum() == later.sum()) return seen;
  RowChanges others(earlier, later, job);
  const auto identity = [&](std::string_view line) {
    return Fingerprint::of(earlier.key.empty() ? std::string(line) : others.key_of(line)).bytes;
  };
  std::set<decltype(Fingerprint::bytes)> theirs;
  const auto note = [&](std::string_view line) {
    theirs.insert(identity(line));
    return Result<void>();
  };
  const auto note_update = [&](const RowUpdate& update) { return note(update.before); };
  TRY(others.for_each({note, note_update, note}));
  const auto scan = [&](const rows::LineSink& sink) -> Result<void> {
    for (const rows::Table* table : {&seen, &later}) {
      const auto choose = [&](std::string_view line) {
        return theirs.contains(identity(line)) == (table == &later) ? sink(line) : Result<void>();
      };
      TRY(rows::read_pieces(table->pieces, choose, job));
    }
    return {};
  };
  rows::Table table = seen;
  table.pieces = TRY(store_rows(scan, seen.pieces, job));
  return table;
}

}  // namespace agents::engines::mysql
