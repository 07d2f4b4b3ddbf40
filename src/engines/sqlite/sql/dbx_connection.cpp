#include "engines/sqlite/sql/dbx_connection.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "engines/sqlite/client/cursor.hpp"
#include "engines/sqlite/client/user_database.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/metadata.hpp"

namespace agents::engines::sqlite {
namespace {

class DbxConnection final : public sql::DirectConnection {
 public:
  explicit DbxConnection(UserDatabase database) : database_(std::move(database)) {}

  const sql::Dialect& dialect() const override { return kDialect; }
  std::string product() const override { return std::string("SQLite ") + sqlite3_libversion(); }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent intent) override {
    return open_cursor(*database_, statement, intent, guard_);
  }

  void interrupt(bool interrupted) override { database_.interrupt(interrupted); }
  bool in_transaction() const override { return sqlite3_get_autocommit(database_->handle()) == 0; }

  sql::Metadata& metadata() override { return *metadata_; }
  bool interleaves_queries() const override { return true; }
  sql::Explainer explainer() const override {
    return {.plan = "EXPLAIN QUERY PLAN", .column = "detail"};
  }

 private:
  UserDatabase database_;
  Guard guard_{*database_, false, {}};
  std::unique_ptr<sql::Metadata> metadata_ = make_metadata(*database_);
};

}  // namespace

Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context) {
  const std::string& path = login.file();
  if (path.empty()) {
    return fail(ErrorCode::kInvalidArgument, "no file is named", "give its path as the database");
  }
  const HandlerConfig config{.settings = {{"path", path}}};
  UserDatabase database =
      TRY(path == ":memory:" ? UserDatabase::open_in_memory(config.lock_timeout)
                             : UserDatabase::open(config, true, context.stop_token()));
  database.ignore_stop_token();
  database.fold_wal_on_close(true);
  sqlite3_db_config(database->handle(), SQLITE_DBCONFIG_ENABLE_FKEY, 1, nullptr);
  return std::make_unique<DbxConnection>(std::move(database));
}

}  // namespace agents::engines::sqlite
