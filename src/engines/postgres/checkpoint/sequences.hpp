#pragma once

#include <string>
#include <vector>

#include "engines/postgres/schema/live_tables.hpp"

namespace agents::engines::postgres {

struct Sequence {
  std::string name;
  std::string oid;
  std::string sql_name;
  std::string value;  // The last one given out, or "before N". Empty if it cannot be read.
  std::vector<std::string> users;  // The ids of the tables that take their values from it.
  bool excluded = false;           // One of them is, or it cannot be read.
  bool owned = true;
  bool settable = true;  // The login may call setval().
};

// Sorted by name.
Result<std::vector<Sequence>> read_sequences(Link& link, const std::vector<LiveTable>& tables);
[[nodiscard]] std::vector<rows::Counter> to_counters(const std::vector<Sequence>& sequences);

// The statement that gives it that value. It outlives a rollback, unless the transaction has given
// the sequence new storage, as any ALTER SEQUENCE does that could change its values.
[[nodiscard]] std::string setval_of(const Sequence& sequence, const std::string& value);

// Makes nextval() and setval() part of the open transaction, for the sequences that the login
// owns. Other connections' calls wait until it ends.
Result<void> shield_sequences(Link& link);

}  // namespace agents::engines::postgres
