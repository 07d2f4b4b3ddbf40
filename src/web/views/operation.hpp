#pragma once

#include <string>
#include <vector>

#include "web/site.hpp"

// The operations that change data, as a URL names them:
//   /revert   step or session, and perhaps resource, table, path and choice
//   /commit   sandbox, and perhaps choice
//   /discard  sandbox
namespace agents::web {

// What an operation would do.
struct Rehearsal {
  std::string subject;  // "step 4be1c07a9d52"
  ChangeSet changes;    // For a discard: those that would be lost.
  Conflicts conflicts;
  std::vector<std::string> warnings;
  std::vector<std::string> steps;  // The ids of those that it would take back.

  // Differs if the steps, the conflicts, a count, a patch, or one of the rows that it holds does.
  [[nodiscard]] std::string digest() const;
};

[[nodiscard]] OnConflict choice_in(const Url& url);

// Conflicts in the way are a result, not a failure.
Result<Rehearsal> rehearse(const Visit& visit);
Result<Notice> carry_out(const Visit& visit, const Rehearsal& rehearsal);

}  // namespace agents::web
