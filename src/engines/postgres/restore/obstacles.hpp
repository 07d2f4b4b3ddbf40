#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "engines/postgres/restore/replay.hpp"

namespace agents::engines::postgres {

// What would act on, hide or reject the rows that a restore writes.

// What is about to be done to a table.
struct Writes {
  // As in pg_trigger's `tgtype`.
  static constexpr unsigned kInsert = 4;
  static constexpr unsigned kDelete = 8;
  static constexpr unsigned kUpdate = 16;
  static constexpr unsigned kTruncate = 32;

  unsigned events = 0;
  std::uint64_t deletes = 0;
};

// The constraints that have to go meanwhile, since the rows could not be written beside them.
struct Concessions {
  bool checks = false;
  bool foreign_keys = false;
  bool cascades = false;  // Only the foreign keys that act or restrict.
};

struct Suspension {
  std::map<std::string, Writes> tables;  // By their ids.
  Concessions concessions;
  bool keys_will_hold = false;   // So that it does no harm if the server does not check them.
  bool must_revalidate = false;  // A key that is NOT VALID stays, as it would come back unchecked.
};

// Runs `work` while the triggers and rules that would fire are suspended, as far as the login can
// do that, and leaves each as it was.
Result<void> with_obstacles_suspended(const Stage& stage, Builder& builder,
                                      const Suspension& suspension,
                                      const std::function<Result<void>()>& work);

// Whether the login may set `session_replication_role`, under which ordinary triggers do not fire.
Result<bool> may_act_as_replica(Link& link);
[[nodiscard]] std::string grant_to_act_as_replica(const Link& link);

}  // namespace agents::engines::postgres
