#include "engines/sqlite/checkpoint/capture.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "engines/file_mark.hpp"
#include "engines/sqlite/client/live_database.hpp"

namespace agents::engines::sqlite {
namespace {

bool is_in_wal_mode(const sqlite_api::Database& database) {
  return database.text("PRAGMA journal_mode").value_or("wal") == "wal";
}

// The lock has been taken, so SQLite has dealt with what a crashed writer left.
FileMark mark_of(LiveDatabase& live) {
  FileMark mark;
  if (live.connection() == nullptr) {
    mark.spoil();
    return mark;
  }
  const sqlite_api::Database& database = **live.connection();
  // The WAL comes first: what leaves it has been written to the file.
  // With commits in it, even a crash can change which copy of a page is read.
  if (is_in_wal_mode(database) && !EngineFile::main_of(database).has_empty_wal()) mark.spoil();
  mark.add_file(EngineFile::main_of(database).descriptor());
  const Result<Header> header = read_header(database);
  if (header) mark.add_text(header->bytes());
  if (!header || has_moved(database)) mark.spoil();
  return mark;
}

// SQLite read the size when it took the lock. A program that takes none may have written since.
bool has_size_of_header(const sqlite_api::Database& database) {
  const Result<Header> header = read_header(database);
  return header && database.integer("PRAGMA page_count").value_or(-1) == header->page_count() &&
         database.integer("PRAGMA page_size").value_or(-1) ==
             sqlite_api::integer(header->page_size());
}

// Spoils the mark unless it describes what the connection sees. In WAL mode a writer may have
// committed since the lock was taken, so the transaction begins anew between two equal marks.
Result<void> catch_up(LiveDatabase& live, FileMark& mark) {
  if (mark.is_spoiled()) return {};
  const sqlite_api::Database& database = **live.connection();
  if (!is_in_wal_mode(database)) {
    if (!has_size_of_header(database)) mark.spoil();
    return {};
  }
  TRY(database.run("COMMIT"));
  sqlite3_db_release_memory(database.handle());  // Empties the cache of pages.
  TRY(live.lock(LiveDatabase::Lock::kRead));
  if (!mark.equals(mark_of(live))) mark.spoil();
  return {};
}

}  // namespace

Result<Manifest> capture_database(const HandlerConfig& config, const Manifest* previous,
                                  const Job& job) {
  LiveDatabase live = TRY(LiveDatabase::open(config, LiveDatabase::Lock::kRead, job.context));
  FileMark mark = mark_of(live);
  if (mark.vouches_for(previous, job.store)) return *previous;
  // An earlier state only saves work, so one that cannot be read is no obstacle.
  const Snapshot earlier =
      previous == nullptr ? Snapshot() : load_snapshot(*previous, job.store).value_or(Snapshot());
  mark.settle();
  TRY(catch_up(live, mark));
  return save_snapshot(TRY(live.capture(earlier, job)), job.store, &mark);
}

}  // namespace agents::engines::sqlite
