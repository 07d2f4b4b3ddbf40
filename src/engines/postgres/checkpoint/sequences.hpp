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
  std::int64_t increment = 1;

  [[nodiscard]] bool descends() const { return increment < 0; }
};

// A sequence's value, taken apart.
struct Position {
  std::int64_t number = 0;
  bool is_called = true;  // The number has been given out.

  [[nodiscard]] static Position of(const std::string& value);
};

// Of two values, the one that a sequence gets to later.
[[nodiscard]] std::string further(const std::string& one, const std::string& other, bool descends);

// Sorted by name.
Result<std::vector<Sequence>> read_sequences(Link& link, const std::vector<LiveTable>& tables);
[[nodiscard]] std::vector<rows::Counter> to_counters(const std::vector<Sequence>& sequences);
// Whether each has the value of its counter, unless that is left out.
Result<bool> sequences_stand_at(Link& link, const std::vector<rows::Counter>& counters);

// The statement that gives it that value. It outlives a rollback, unless the transaction has given
// the sequence new storage, as any ALTER SEQUENCE does that could change its values. The
// condition is on the sequence's own row.
[[nodiscard]] std::string setval_of(const Sequence& sequence, const std::string& value,
                                    const std::string& condition = {});

// Makes nextval() and setval() part of the open transaction, for the sequences that the login
// owns. Other connections' calls wait until it ends.
Result<void> shield_sequences(Link& link);

}  // namespace agents::engines::postgres
