#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "support/guarded_database.hpp"

namespace agents::test {

// Three states of some tables, and what merging them gives. In each text `@` stands for the case's
// own table, and the names of its other objects start with that. So many cases share a database.
struct MergeCase {
  std::string name;
  std::string base;    // Creates the tables.
  std::string ours;    // What the database does meanwhile.
  std::string theirs;  // What a sandbox does. To be reverted, it comes before `step`.
  std::string step;    // From theirs back to the base. If empty, `@` is created anew.
  std::string query = "SELECT * FROM @ ORDER BY 1, 2";
  std::string merged;       // What the query gives; after a conflict, if it is skipped.
  std::string conflict;     // How its description starts; for a blocked one, a pattern.
  std::string overwritten;  // What the query gives if theirs wins the conflict.
};

using MergeCases = std::vector<MergeCase>;

// Gives `@` a new definition, as one must where an engine lacks the ALTER.
[[nodiscard]] std::string redefine(const std::string& definition, const std::string& values = "*");

// For each engine, and for "revert" and "commit".
class MergeRules : public WorldTest,
                   public testing::WithParamInterface<std::tuple<std::string, std::string>> {
 protected:
  // One merge takes them all.
  void expect_merged(const MergeCases& cases);
  // One merge lists them all and changes nothing; others skip and overwrite.
  void expect_conflicts(const MergeCases& cases);
  // No choice gets past any of them. A commit cannot choose tables, so it tries only the first.
  void expect_blocked(MergeCases cases);

  GuardedDatabase db{*this, std::get<0>(GetParam())};

 private:
  void arrange(const MergeCases& cases, int merges);
  // Gives the conflicts that it has settled.
  Result<Conflicts> merge(const RevertOptions& how);
  void expect_rows(const MergeCases& cases, std::string MergeCase::* expected) const;

  bool commits_ = std::get<1>(GetParam()) == "commit";
  std::string step_;
  std::vector<std::string> sandboxes_;
  std::string replaced_;
};

}  // namespace agents::test
