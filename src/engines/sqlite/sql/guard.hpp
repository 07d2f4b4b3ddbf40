#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/sqlite_api.hpp"
#include "sql/driver.hpp"
#include "sql/hiding/patterns.hpp"

namespace agents::engines::sqlite {

// Decides, as SQLite's authorizer, what the statements of one connection may do.
class Guard {
 public:
  // A `confined` connection cannot reach other files, and none can write to a `guarded` one.
  Guard(const sqlite_api::Database& database, bool confined, std::vector<GuardedPath> guarded);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  // Behind sql::hiding(): a query that names one of these columns is refused by SQLite itself.
  void hide(const std::vector<std::string>& patterns) { hidden_ = sql::ColumnPatterns(patterns); }

  // Applies to every statement from now on.
  Result<void> set_intent(sql::Intent intent);

  // A statement's error, in our words if the guard was what refused it.
  [[nodiscard]] Error explain(Error error);
  [[nodiscard]] static Failure refuse_write();

  // The other files that statements have opened.
  [[nodiscard]] const std::set<std::string>& attached() const { return attached_; }

  // From now on every commit turns into a rollback.
  void forbid_commits();

 private:
  bool allows(int action, std::string_view subject, const char* argument, const char* schema);
  bool may_read(std::string_view table, std::string_view column);
  bool may_write_to(const char* schema);

  const sqlite_api::Database& database_;
  bool confined_;
  sql::Intent intent_ = sql::Intent::kWrite;
  std::vector<GuardedPath> guarded_;
  sql::ColumnPatterns hidden_{{}};
  std::optional<Error> refusal_;
  std::set<std::string> attached_;
};

}  // namespace agents::engines::sqlite
