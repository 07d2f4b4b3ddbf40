#include "base/read_only_state.hpp"

#include <sqlite3.h>

#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents {

Failure read_only_state() {
  return fail(ErrorCode::kReadOnly, "the state folder is read-only here",
              "a sandbox or its permissions forbid writing, so only reading commands work",
              "run this outside the sandbox, or allow writing to the state folder");
}

namespace sqlite_api {
namespace {

// Marks a connection, as another name of its schema "main".
constexpr const char* kReadOnlyMark = "read_only_state";
constexpr int kTriesToCopy = 20;

Result<Database> marked_read_only(Database database) {
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_MAINDBNAME, kReadOnlyMark);
  TRY(database.run("PRAGMA busy_timeout = 60000"));
  TRY(database.run("PRAGMA temp_store = MEMORY"));
  return database;
}

Result<bool> has_log_files(const fs::path& path) {
  return TRY(examine(path.native() + "-wal")) && TRY(examine(path.native() + "-shm"));
}

// The file's change time, or nothing if the file alone is not the whole database.
Result<std::optional<std::pair<std::time_t, long>>> stamp_if_whole(const fs::path& path) {
  const std::optional<Stat> log = TRY(examine(path.native() + "-wal"));
  const std::optional<Stat> file = TRY(examine(path));
  if (!file || (log && log->st_size > 0) || TRY(has_log_files(path))) return std::nullopt;
  return std::pair(file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
}

// It takes no lock, so the copy counts only if nobody wrote meanwhile.
Result<Database> copy_to_memory(const fs::path& path) {
  std::string uri = "file:";
  for (const char& byte : path.native()) uri += "%" + to_hex({&byte, 1});
  const Database file =
      TRY(Database::open(uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI));
  Database copy = TRY(Database::open(":memory:", SQLITE_OPEN_READWRITE));
  sqlite3_backup* backup = sqlite3_backup_init(copy.handle(), "main", file.handle(), "main");
  if (backup == nullptr) return last_error(copy.handle());
  sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup) != SQLITE_OK) return last_error(copy.handle());
  return copy;
}

}  // namespace

// Readers and writers meet in the files -wal and -shm, which a reader here cannot create. So
// open_state() leaves them in place. They are missing only if another program was the last to
// write.
Result<Database> open_state_for_reading(const fs::path& path) {
  for (int tries = 0; tries < kTriesToCopy; ++tries) {
    if (TRY(has_log_files(path))) {
      return Database::open(path, SQLITE_OPEN_READONLY).and_then(marked_read_only);
    }
    if (const auto stamp = TRY(stamp_if_whole(path))) {
      auto copy = copy_to_memory(path);
      if (TRY(stamp_if_whole(path)) == stamp) return std::move(copy).and_then(marked_read_only);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return read_only_state();
}

bool is_read_only_state(sqlite3* connection) {
  return std::string_view(sqlite3_db_name(connection, 0)) == kReadOnlyMark;
}

}  // namespace sqlite_api
}  // namespace agents
