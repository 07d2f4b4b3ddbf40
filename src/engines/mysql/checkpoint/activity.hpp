#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engines/mysql/client/link.hpp"

// What a server tells an ordinary login about its work. Times are seconds since 1970 on its clock.
namespace agents::engines::mysql {

// One reading of the server's counters.
struct Pulse {
  std::string log;  // Moves before any change to InnoDB is visible. Empty if it cannot be trusted.
  std::string ddl;  // Moves when a statement begins that can redefine or empty a table.
  std::int64_t running = 0;    // Statements under way, ours included.
  std::int64_t connected = 0;  // Sessions, ours included.
};

Result<Pulse> take_pulse(Link& link);

// One run of one server, and the database in use there.
struct ServerRun {
  std::string identity;        // Empty if its counters do not tell of all changes.
  std::uint64_t clock = 0;     // No transaction that begins from now on has an earlier time.
  std::int64_t idle_load = 0;  // Pulse::running while no statement but ours is under way.
  bool is_applying = false;    // A transaction holds a GTID, as those of uncounted appliers do.
  bool counts_all_sessions = false;
};

Result<ServerRun> read_server_run(Link& link);

// On MariaDB: a time before which no transaction has begun that is yet to commit. `quiet` was taken
// after `run`, with no other statement under way. Zero if the login cannot tell.
Result<std::uint64_t> read_horizon(Link& link, const ServerRun& run, const Pulse& quiet);

// On MariaDB: for each InnoDB table, when the transaction began that was the last to commit to it.
// The server forgets that at a restart and when it closes the table, and such tables are left out.
Result<std::map<std::string, std::uint64_t>> read_stamps(Link& link);

}  // namespace agents::engines::mysql
