#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/restore/lock_budget.hpp"
#include "engines/postgres/schema/archive.hpp"
#include "rows/snapshot.hpp"

// Runs the steps of a SchemaPlan in the open transaction.
namespace agents::engines::postgres {

using Steps = std::span<const Entry* const>;

// Never by CASCADE, so it fails rather than take anything else along.
Result<void> undo_entries(Link& link, Steps entries, LockBudget& budget);
Result<void> change_owners(Link& link, Steps entries);

// Creates objects and constraints, getting around what the checkpointed database got away with.
class Builder {
 public:
  // With `rows_are_exact`, all rows are the checkpoint's, so one that breaks a constraint did so
  // then.
  Builder(Link& link, const rows::Snapshot& target, LockBudget& budget, std::string user,
          bool rows_are_exact)
      : link_(link),
        target_(target),
        budget_(budget),
        user_(std::move(user)),
        rows_are_exact_(rows_are_exact) {}

  Result<void> create(Steps entries);
  // An ALTER … ADD CONSTRAINT. If the rows break it, it is added as NOT VALID.
  Result<void> add_constraint(std::string_view statement);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] LockBudget& budget() const { return budget_; }

 private:
  Result<void> create(const Entry& entry);
  Result<void> order_columns(const Entry& table);
  Result<void> run(const std::string& statements);
  Result<void> run_past_row_security(const std::string& statements);

  Link& link_;
  const rows::Snapshot& target_;
  LockBudget& budget_;
  std::string user_;
  bool rows_are_exact_;
  std::vector<std::string> warnings_;
};

// Whether the SQLSTATE is that of a row which breaks a check, a foreign key or NOT NULL.
[[nodiscard]] bool is_violation(std::string_view state);

}  // namespace agents::engines::postgres
