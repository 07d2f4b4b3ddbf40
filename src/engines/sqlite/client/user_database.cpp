#include "engines/sqlite/client/user_database.hpp"

#include <sqlite3.h>

#include <thread>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"

namespace agents::engines::sqlite {
namespace {

using Waiting = UserDatabase::Waiting;

constexpr int kStepsBetweenChecks = 2000;

int should_stop(void* state) {
  const auto& waiting = *static_cast<Waiting*>(state);
  return waiting.interrupted || waiting.stop.stop_requested() ? 1 : 0;
}

// Short naps: a busy writer leaves only short gaps between its transactions.
int keep_waiting(void* state, int attempts) {
  auto& waiting = *static_cast<Waiting*>(state);
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) waiting.since = now;
  if (should_stop(state) != 0 || now - waiting.since >= waiting.timeout) return 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return 1;
}

Failure not_a_database(const fs::path& path, std::string cause) {
  return fail(ErrorCode::kDamaged, quote(path.native()) + " is not a SQLite database",
              std::move(cause),
              "check the path" + next_step(Action::kLog, "if the file was overwritten, see"));
}

}  // namespace

Result<fs::path> database_path(const HandlerConfig& config) {
  const auto path = config.settings.find("path");
  if (path == config.settings.end() || path->second.empty() || path->second == ":memory:") {
    return fail(ErrorCode::kInvalidArgument, "the resource names no database file", {},
                on_command_line("give it a file with --path"));
  }
  return resolve_links(TRY(absolute_path(path->second)));
}

Result<UserDatabase> UserDatabase::open(const HandlerConfig& config, bool create,
                                        std::stop_token stop) {
  const fs::path path = TRY(database_path(config));
  const std::optional<Stat> file = TRY(examine(path));
  const std::optional<Stat> wal = examine(path.native() + "-wal").value_or(std::nullopt);
  if (!file && !create) {
    return fail(ErrorCode::kNotFound, quote(path.native()) + " does not exist", {},
                "check the path" + next_step(Action::kLog, "if the file was deleted, see"));
  }
  if (file && !S_ISREG(file->st_mode)) {
    return fail(ErrorCode::kInvalidArgument, quote(path.native()) + " is not a regular file", {},
                "give the path of the database file");
  }
  const bool empty = !file || file->st_size == 0;
  // SQLite would delete that WAL, which may be all that is left of recent transactions.
  if (empty && wal && wal->st_size > 0) return not_a_database(path, "only its WAL is left");

  // A read-only connection could neither recover a crashed writer's journal nor remove the WAL
  // files that it makes.
  auto database = TRY(
      sqlite_api::Database::open(path, SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0)));
  if (!empty && !TRY(read_header(database)).is_valid()) {
    return not_a_database(path, "it does not start with SQLite's header");
  }
  // SQLite would delete such a file.
  if (is_foreign_log(path.native() + "-journal") || is_foreign_log(path.native() + "-wal")) {
    return fail(ErrorCode::kDamaged, "cannot open " + quote(path.native()),
                "the -journal or -wal file beside it is not SQLite's", "move that file away");
  }
  UserDatabase opened(std::move(database), config.lock_timeout, std::move(stop));
  opened.fold_wal_on_close(!wal);
  return opened;
}

Result<UserDatabase> UserDatabase::open_in_memory(std::chrono::milliseconds lock_timeout) {
  // With a slash in front, `memdb` shares the name among connections.
  return UserDatabase(TRY(sqlite_api::Database::open(
                          "/memory", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "memdb")),
                      lock_timeout, {});
}

UserDatabase UserDatabase::of_image(sqlite_api::Database database,
                                    std::shared_ptr<const void> image, std::stop_token stop) {
  UserDatabase opened(std::move(database), {}, std::move(stop));
  opened.image_ = std::move(image);
  return opened;
}

UserDatabase::UserDatabase(sqlite_api::Database database, std::chrono::milliseconds lock_timeout,
                           std::stop_token stop)
    : waiting_(std::make_unique<Waiting>()), database_(std::move(database)) {
  waiting_->timeout = lock_timeout;
  waiting_->stop = std::move(stop);
  sqlite3_busy_handler(database_.handle(), keep_waiting, waiting_.get());
  sqlite3_progress_handler(database_.handle(), kStepsBetweenChecks, should_stop, waiting_.get());
}

void UserDatabase::fold_wal_on_close(bool fold) {
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, fold ? 0 : 1, nullptr);
}

}  // namespace agents::engines::sqlite
