#pragma once

#include <set>
#include <string>
#include <vector>

#include "engines/mysql/sql/hazards.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// Judges statements before the server sees them. The server has its own defences, a read-only
// session and an XA transaction, but neither keeps a statement from the server's files and
// settings, and the second does nothing for a table that ignores transactions.
class Guard {
 public:
  // The session must outlive it.
  Guard(Link& link, sql::Access access, bool confined)
      : link_(link), access_(access), confined_(confined || access == sql::Access::kSandbox) {}

  // Reads the database's hazards afresh, if this guard has a use for them.
  Result<void> refresh();
  // The same, also where only queries are run.
  Result<void> load_hazards();

  // Fails if the statement must not run, and otherwise notes its side effects.
  Result<void> admit(const Tokens& statement, sql::Intent intent, const sql::Dialect& dialect);
  [[nodiscard]] sql::Placement placement_of(const Tokens& statement) const;
  [[nodiscard]] std::vector<std::string> side_effects() const {
    return {side_effects_.begin(), side_effects_.end()};
  }

 private:
  Result<void> check_query(const Tokens& statement) const;
  Result<void> check_confined(const Tokens& statement) const;
  Result<void> check_dynamic(const Tokens& statement, const sql::Dialect& dialect);
  Result<void> check_sandboxed(const Tokens& statement) const;
  void note_side_effects(const Tokens& statement);

  Link& link_;
  sql::Access access_;
  bool confined_;
  Hazards hazards_;
  std::set<std::string> side_effects_;
};

}  // namespace agents::engines::mysql
