#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/mysql/restore/draft.hpp"
#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// A table or sequence of the target, built and filled under another name.
struct Replacement {
  const Definition* target = nullptr;
  Draft draft;
};

// Builds what a plan creates as stand-ins, so that the server has accepted every definition and row
// before anything is dropped. It uses none of the user's tables, which another session has locked.
class Stage {
 public:
  // Runs a statement on the session that has locked the table.
  using ChangeLocked = std::function<Result<void>(const Definition& table, std::string_view sql)>;

  // All must outlive it.
  Stage(Link& link, const Plan& plan, const State& present, const State& target, const Job& job);

  // The plan's tables and sequences, still empty.
  Result<void> create();
  // Tries the foreign keys from and to them.
  Result<void> try_foreign_keys();
  // Gives them their rows, reads those back, and sets their statistics and counters.
  Result<void> fill();
  // Writes into a stand-in the rows that the table is to get, or a few more.
  Result<void> try_rows(const KeptTable& table);
  // To rename a check, MySQL copies the table and computes its generated values anew. Where that
  // would change them, the old checks are dropped, and the replacement is built again with their
  // names.
  Result<void> claim_names_of_checks(const ChangeLocked& change);

  // The name of a table with the definition of that one in the target. Nothing if the target lacks
  // it, or if it stays and no copy can be made.
  [[nodiscard]] std::optional<std::string> stand_in_for(const std::string& table);

  [[nodiscard]] const std::vector<Replacement>& replacements() const { return replacements_; }

 private:
  Result<Replacement> create(const Definition& relation);
  Result<Draft> build(const Definition& relation, const std::string& counter);
  Result<bool> is_as_drafted(const Draft& draft);
  Result<void> try_keys(const std::string& table, const std::vector<Draft::ForeignKey>& keys);
  Result<void> fill(const Replacement& replacement);
  const std::string& counter_for(const Definition& relation) const;

  Link& link_;
  const Plan& plan_;
  const State& present_;
  const State& target_;
  Job job_;
  std::set<std::string> taken_checks_;
  bool adds_keys_ = false;  // The server gives a new table without a primary key one of its own.
  std::vector<Replacement> replacements_;
  std::map<std::string, std::optional<std::string>> stand_ins_;
};

}  // namespace agents::engines::mysql
