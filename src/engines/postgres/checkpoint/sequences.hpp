#pragma once

#include <string>
#include <vector>

#include "engines/postgres/schema/live_tables.hpp"

namespace agents::engines::postgres {

struct Sequence {
  std::string name;
  std::string oid;
  std::string sql_name;
  std::string value;      // The last one given out, or "before N".
  bool excluded = false;  // An excluded table takes its values from it.
};

// Sorted by name.
Result<std::vector<Sequence>> read_sequences(Link& link, const std::vector<LiveTable>& tables);

[[nodiscard]] std::vector<rows::Counter> to_counters(const std::vector<Sequence>& sequences);

// Unlike a bare setval(), this is part of the transaction.
Result<void> set_sequence(Link& link, const Sequence& sequence, const std::string& value);

// Makes nextval() and setval() part of the open transaction, for the sequences that the login
// owns. Other connections' calls wait until it ends.
Result<void> shield_sequences(Link& link);
// Whether that would cover every sequence, and have no other effect.
Result<bool> can_shield_sequences(Link& link);

}  // namespace agents::engines::postgres
