#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

using Steps = std::span<const Entry* const>;

// Runs the steps of a SchemaPlan in the open transaction, getting around what the checkpointed
// database got away with. In a clone it passes over what the login may not do: see stand_ins.hpp.
class Builder {
 public:
  // With `rows_are_exact`, all rows are the checkpoint's, so one that breaks a constraint did so
  // then. The others must outlive it.
  Builder(const Stage& stage, const PlanOptions& options, bool rows_are_exact)
      : stage_(stage), link_(stage.link), options_(options), rows_are_exact_(rows_are_exact) {}

  // Never by CASCADE, so it fails rather than take anything else along.
  Result<void> undo(Steps entries);
  Result<void> undo_what_can_go(Steps entries);
  Result<void> change_owners(Steps entries);
  Result<void> create(Steps entries);
  // Gives those that the server refuses for now.
  Result<std::vector<const Entry*>> create_what_fits(Steps entries);
  // An ALTER … ADD CONSTRAINT. If the rows break it, it is added as NOT VALID, except in a merge.
  Result<void> add_constraint(std::string_view statement);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  // Whether a clone need not have the entry as the target does.
  [[nodiscard]] bool excuses(const Entry& entry) const;

 private:
  Result<void> undo(const Entry& entry);
  Result<void> create_all(Steps entries);
  Result<void> create(const Entry& entry);
  Result<void> order_columns(const Entry& table);
  Result<void> run(const std::string& statements);
  Result<void> run_past_row_security(const std::string& statements);
  bool passes_over(const Entry& entry, const Error& error);
  Error failed_to(std::string_view verb, const Entry& entry, Error error);

  const Stage& stage_;
  Link& link_;
  const PlanOptions& options_;
  bool rows_are_exact_;
  std::vector<std::string> warnings_;
  std::set<std::string> passed_over_;  // Their identities.
  std::vector<const Entry*> missing_extensions_;
};

// Whether the SQLSTATE is that of a row which breaks a check, a foreign key or NOT NULL.
[[nodiscard]] bool is_violation(std::string_view state);

}  // namespace agents::engines::postgres
