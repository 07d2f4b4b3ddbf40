#pragma once

#include "base/sqlite_api.hpp"
#include "engines/sqlite/client/user_database.hpp"
#include "sql/driver.hpp"

namespace agents::engines::sqlite {

// Its connections enforce foreign keys, except in DROP TABLE, until a script sets them itself.
[[nodiscard]] const sql::Driver& driver();

// The same on a database that is open already.
Result<std::unique_ptr<sql::Connection>> connect_for_reading(UserDatabase database,
                                                             const HandlerConfig& config);

// Looks at the database on both sides of the transaction that sql::Connection::begin() starts.
class TransactionWatcher {
 public:
  virtual ~TransactionWatcher() = default;

  // The connection has the write lock, and has not written yet. A failure ends the transaction.
  virtual Result<void> began(const sqlite_api::Database& database) = 0;
  // It has committed, and still reads exactly the state that it has left.
  virtual void committed() = 0;
};

// A connection that can write. The watcher must outlive it.
Result<std::unique_ptr<sql::Connection>> connect_watched(const HandlerConfig& config,
                                                         TransactionWatcher& watcher,
                                                         const Context& context);

}  // namespace agents::engines::sqlite
