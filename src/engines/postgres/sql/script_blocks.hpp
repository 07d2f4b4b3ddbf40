#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {

// A script's own transactions are savepoints in one real transaction. This gives them what else a
// COMMIT does: it ends SET LOCAL, and lets deferred constraints be checked.
class ScriptBlocks {
 public:
  explicit ScriptBlocks(Link& link) : link_(link) {}

  // Each follows the savepoint's own statement.
  Result<void> begin(std::string_view statement);
  Result<void> end();

  // With each real transaction.
  void start_over();

  // Before any other statement of the script. Gives what to send for it, which is nothing if it has
  // done the work itself.
  Result<std::string> prepare_for(std::string_view statement, bool adds_label);

  // Outside a block, has the checks made that real commits would have made by now.
  Result<void> settle() { return open_ ? Result<void>() : check_deferred(); }

  // As in sql::Connection.
  [[nodiscard]] sql::Need need_shown_by_failure() const;

 private:
  Result<void> keep_books(std::string_view statement);
  Result<bool> reindex_partitions(std::string_view statement);
  Result<void> remember(const std::string& setting);
  Result<void> check_deferred();

  Link& link_;
  bool open_ = false;
  bool unchecked_ = false;  // Rows were written since the deferred constraints were last checked.
  // Of the last statement: whether it is a CALL or DO, or another that may have to run alone.
  bool may_commit_ = false;
  bool may_run_alone_ = false;
  // Whether an enum has got a label: in the present statement or block, and before that.
  bool label_pending_ = false;
  bool label_committed_ = false;
  std::map<std::string, std::string> before_set_local_;
};

}  // namespace agents::engines::postgres
