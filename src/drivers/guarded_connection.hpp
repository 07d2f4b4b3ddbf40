#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "drivers/flavor.hpp"
#include "sql/direct.hpp"
#include "sql/statements.hpp"

namespace agents::drivers {

// A connection that cannot ask its engine whether a transaction is open or a statement writes. It
// keeps track of the first, and guards queries as well as the flavor allows.
class GuardedConnection : public sql::DirectConnection {
 public:
  [[nodiscard]] const sql::Dialect& dialect() const final { return flavor_.dialect; }
  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent intent) final;
  [[nodiscard]] sql::Placement placement_of(std::string_view statement) const final {
    return flavor_.placement_of(statement);
  }
  [[nodiscard]] bool in_transaction() const final { return in_transaction_; }
  // Only the table of exactly this name, in the schema that was listed.
  Result<bool> drop(std::string_view table) final;

 protected:
  explicit GuardedConnection(Flavor flavor) : flavor_(flavor) {}

  [[nodiscard]] const Flavor& flavor() const { return flavor_; }
  // Hands the engine a statement that neither begins nor ends a transaction.
  virtual Result<std::unique_ptr<sql::Cursor>> send(std::string_view statement,
                                                    sql::Intent intent) = 0;
  // Carries out one that does, and says how many rows it changed by that.
  virtual Result<std::uint64_t> control(sql::TransactionControl control,
                                        std::string_view statement) = 0;

 private:
  Result<std::unique_ptr<sql::Cursor>> read(std::string_view statement);
  Result<std::unique_ptr<sql::Cursor>> write(std::string_view statement);

  Flavor flavor_;
  bool in_transaction_ = false;
  bool may_have_committed_ = false;  // A statement of the open transaction may have.
};

// The result of a statement that gave no rows.
[[nodiscard]] std::unique_ptr<sql::Cursor> no_rows(std::uint64_t affected_rows);

}  // namespace agents::drivers
