#pragma once

#include <set>
#include <string>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// The AUTO_INCREMENT values that a trial uses, which its rollback does not give back.
class CounterLoan {
 public:
  // `tables` are all that there are, and `reached` those that the trial can touch. The session is
  // not the trial's. It and the tables must outlive the loan.
  CounterLoan(Link& link, const std::vector<Definition>& tables,
              const std::set<std::string>& reached);

  // Right before the trial,
  Result<void> note_start();
  // and right after it.
  Result<void> note_use();
  // Once its transaction has ended. A counter that others have moved since stays.
  Result<void> give_back();

 private:
  struct Counter {
    Definition before;
    std::string after;
  };

  Result<void> forget_those_in_use();

  Link& link_;
  const std::vector<Definition>& tables_;
  std::vector<Counter> counters_;
};

}  // namespace agents::engines::mysql
