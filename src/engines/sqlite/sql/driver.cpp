#include "engines/sqlite/sql/driver.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/cursor.hpp"
#include "engines/sqlite/client/user_database.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/lineage.hpp"
#include "engines/sqlite/schema/tables.hpp"
#include "engines/sqlite/sql/guard.hpp"
#include "engines/sqlite/sql/statement_kinds.hpp"

namespace agents::engines::sqlite {
namespace {

using sql::Access;
using sql::Intent;

class SqliteConnection final : public sql::Connection, public sql::LineageSource {
 public:
  // `created` is the file if this connection made it.
  SqliteConnection(UserDatabase database, bool confined, const std::vector<GuardedPath>& guarded,
                   fs::path created, TransactionWatcher* watcher)
      : database_(std::move(database)),
        guard_(*database_, confined, guarded),
        created_(std::move(created)),
        watcher_(watcher) {}
  SqliteConnection(const SqliteConnection&) = delete;
  SqliteConnection& operator=(const SqliteConnection&) = delete;

  ~SqliteConnection() override {
    // A script that failed leaves no empty file where there was none.
    std::error_code ignored;
    if (!created_.empty() && fs::file_size(created_, ignored) == 0) fs::remove(created_, ignored);
  }

  Result<void> start(Access access, const std::vector<std::string>& hidden) {
    guard_.hide(hidden);
    TRY(database_->run("SELECT count(*) FROM sqlite_schema"));
    database_.ignore_stop_token();  // Later operations bring their own.
    if (access == Access::kWrite) database_.fold_wal_on_close(true);
    if (access != Access::kSandbox) return {};
    guard_.forbid_commits();
    return database_->run("PRAGMA cache_spill = OFF");  // Changed pages never reach the file.
  }

  const sql::Dialect& dialect() const override { return kDialect; }
  std::string product() const override { return std::string("SQLite ") + sqlite3_libversion(); }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement, Intent intent) override {
    TRY(guard_.set_intent(intent));
    // Inside a transaction that pragma does nothing, and a script that relies on it to rebuild a
    // table would lose the rows of its children. So would one written for the shell, which has
    // them off: unless asked, DROP TABLE does not cascade.
    if (const auto wanted = foreign_keys_setting(statement); wanted && intent == Intent::kWrite) {
      foreign_keys_asked_ = wanted;
    }
    enforce_foreign_keys(foreign_keys_asked_.value_or(!drops_a_table(statement)));
    if (watcher_ != nullptr && statement == "COMMIT") return commit_watched();
    return open_cursor(*database_, statement, intent, guard_);
  }

  void interrupt(bool interrupted) override { database_.interrupt(interrupted); }

  sql::Placement placement_of(std::string_view statement) const override {
    return sqlite::placement_of(statement);
  }

  Result<void> begin() override {
    TRY(guard_.set_intent(Intent::kWrite));
    TRY(database_->run("BEGIN IMMEDIATE"));
    Result<void> seen = watcher_ == nullptr ? Result<void>() : watcher_->began(*database_);
    if (!seen) std::ignore = database_->run("ROLLBACK");
    return seen;
  }

  bool in_transaction() const override { return sqlite3_get_autocommit(database_->handle()) == 0; }

  std::vector<std::string> side_effects() const override {
    std::vector<std::string> effects;
    for (const std::string& file : guard_.attached()) {
      effects.push_back("the script opened " + quote(file) +
                        ", which no checkpoint of this covers");
    }
    return effects;
  }

  Result<bool> drop(std::string_view table) override {
    TRY(guard_.set_intent(Intent::kWrite));
    const std::string type = TRY(table_type(*database_, table));
    enforce_foreign_keys(false);
    TRY(database_->run(
        (type == "view" ? "DROP VIEW IF EXISTS main." : "DROP TABLE IF EXISTS main.") +
        kDialect.quote(table)));
    return !type.empty();
  }

  Result<std::vector<sql::SchemaObject>> schema() override { return read_schema(*database_); }
  Result<std::vector<std::string>> table_names() override { return read_table_names(*database_); }
  Result<TableInfo> describe(std::string_view table) override {
    return describe_table(*database_, table);
  }

  Result<sql::Lineage> lineage() override { return read_lineage(*database_); }

 private:
  // A query that is under way keeps the connection's read lock beyond the commit.
  Result<std::unique_ptr<sql::Cursor>> commit_watched() {
    auto reading = TRY(database_->prepare("SELECT count(*) FROM main.sqlite_schema"));
    TRY(reading.step());
    auto cursor = TRY(open_cursor(*database_, "COMMIT", Intent::kWrite, guard_));
    watcher_->committed();
    return cursor;
  }

  void enforce_foreign_keys(bool enforce) {
    sqlite3_db_config(database_->handle(), SQLITE_DBCONFIG_ENABLE_FKEY, enforce ? 1 : 0, nullptr);
  }

  UserDatabase database_;
  Guard guard_;
  fs::path created_;
  TransactionWatcher* watcher_;
  std::optional<bool> foreign_keys_asked_;
};

Result<std::unique_ptr<sql::Connection>> start_connection(UserDatabase database, bool create,
                                                          const HandlerConfig& config,
                                                          Access access,
                                                          TransactionWatcher* watcher) {
  const fs::path path = TRY(database_path(config));
  auto connection = std::make_unique<SqliteConnection>(
      std::move(database), config.confined || access == Access::kSandbox, config.guarded,
      create ? path : "", watcher);
  const auto started = connection->start(access, config.hidden);
  if (started) return connection;
  const bool damaged = started.error().code == ErrorCode::kDamaged;
  return Failure(retitled(started.error(), "cannot open " + quote(path.native()),
                          damaged
                              ? next_step(Action::kLog, "find a checkpoint to roll back to with")
                              : "check the permissions of the file and its folder"));
}

Result<std::unique_ptr<sql::Connection>> open_connection(const HandlerConfig& config, Access access,
                                                         TransactionWatcher* watcher,
                                                         const Context& context) {
  const bool create = access == Access::kWrite && !TRY(examine(TRY(database_path(config))));
  auto database = TRY(UserDatabase::open(config, access == Access::kWrite, context.stop_token()));
  return start_connection(std::move(database), create, config, access, watcher);
}

class SqliteDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    const fs::path path = TRY(database_path(config));
    return Location{.text = path, .path = path};
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    config.settings["path"] = location;
    return config;
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, Access access,
                                                   const Context& context) const override {
    return open_connection(config, access, nullptr, context);
  }
};

}  // namespace

const sql::Driver& driver() {
  static const SqliteDriver kDriver;
  return kDriver;
}

Result<std::unique_ptr<sql::Connection>> connect_for_reading(UserDatabase database,
                                                             const HandlerConfig& config) {
  return start_connection(std::move(database), false, config, Access::kRead, nullptr);
}

Result<std::unique_ptr<sql::Connection>> connect_watched(const HandlerConfig& config,
                                                         TransactionWatcher& watcher,
                                                         const Context& context) {
  return open_connection(config, Access::kWrite, &watcher, context);
}

}  // namespace agents::engines::sqlite
