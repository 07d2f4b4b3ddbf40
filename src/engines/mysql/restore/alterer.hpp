#pragma once

#include <vector>

#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// Alters tables in four steps, between which other tables can be dropped and created.
class Alterer {
 public:
  // All must outlive it.
  Alterer(Editor& editor, const std::vector<KeptTable>& tables)
      : editor_(editor), tables_(tables) {}

  // Adds the columns that rows are then written to.
  Result<void> widen();
  // Columns, keys, checks, options and counters, under the tables' present names.
  Result<void> reshape();
  Result<void> rename();
  // Foreign keys, and whatever the server has changed unasked.
  Result<void> finish();

  // The table whose ALTER the server has refused; null if there is none.
  [[nodiscard]] const Definition* refused() const { return refused_; }

 private:
  Result<void> alter(const Definition& table, const std::vector<std::string>& clauses);

  Editor& editor_;
  const std::vector<KeptTable>& tables_;
  const Definition* refused_ = nullptr;
};

// Takes the plan's alterations on empty stand-ins of the tables and their relatives. Gives the
// present names of the tables that would not end as the target has them.
Result<std::set<std::string>> try_alterations(Link& link, const Plan& plan,
                                              const Inventory& present);

}  // namespace agents::engines::mysql
