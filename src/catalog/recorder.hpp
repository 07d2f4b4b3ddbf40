#pragma once

#include <functional>
#include <set>

#include "base/os/file_lock.hpp"
#include "catalog/home.hpp"
#include "catalog/record_rows.hpp"

struct sqlite3_context;

namespace agents::catalog {

// Keeps a catalog and the ledger equal. A change counts once the ledger has it, and the catalog
// keeps the position up to which it has taken the ledger in. Each call is given that one catalog.
class Recorder {
 public:
  using Database = sqlite_api::Database;

  explicit Recorder(Home home) : home_(std::move(home)) {}

  // Lets the triggers report to it. It must not move afterwards.
  Result<void> listen_to(const Database& database);

  Result<void> transaction(const Database& database, const std::function<Result<void>()>& work);
  Result<void> catch_up(const Database& database);
  // How often it has found the ledger ahead.
  [[nodiscard]] std::int64_t replays() const { return replays_; }

  // For a catalog that has passed its own checks. Fails if an intact ledger holds anything else.
  // Replaces one that is damaged, or is mostly records that no longer count, if there is room.
  Result<void> audit(const Database& database);
  Result<void> compact(const Database& database);

  // The rest is for the holder of this lock.
  Result<FileLock> lock() const;
  // Runs `work`, which writes records into the catalog, as one transaction.
  Result<void> take_in(const Database& database,
                       const std::function<Result<void>(RecordRows&)>& work);
  // Replaces the ledger with what the catalog holds.
  Result<void> rewrite(const Database& database, std::int64_t serial) const;

 private:
  static void on_row_changed(sqlite3_context* call, int count, sqlite3_value** values);

  // Where both then end.
  Result<LedgerPosition> align(const Database& database);
  Result<void> record(const Database& database, const Ledger& ledger, const LedgerPosition& end);

  Home home_;
  bool is_expecting_changes_ = false;
  bool overwrote_damage_ = false;
  std::set<RecordKey> changed_;
  std::int64_t replays_ = 0;
};

Result<LedgerPosition> position_of(const sqlite_api::Database& database);

}  // namespace agents::catalog
