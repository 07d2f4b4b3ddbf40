#pragma once

#include <optional>

#include "engines/mysql/checkpoint/state.hpp"

// In these, `previous` only saves reading or storing again what it holds.
namespace agents::engines::mysql {

// The database at one instant, or nothing if `previous` is that already. Writers to InnoDB tables
// go on meanwhile.
Result<std::optional<State>> capture_live(const Address& address, const Manifest* previous,
                                          const Job& job);

struct LockingSessions {
  Link& transactional;
  Link& plain;    // Holds the tables without transactions.
  Link& catalog;  // Holds nothing.
};

// The database whose tables and sequences are locked. It goes by the signs of the job's latest
// state.
Result<State> capture_locked(const LockingSessions& sessions, Inventory inventory,
                             const State& previous, const Job& job);

// One table as the session sees it.
Result<rows::Table> read_table(Link& link, const std::string& name, const State& previous,
                               const Job& job);

// Stores the rows that the source passes to its sink.
using RowSource = std::function<Result<void>(const rows::LineSink&)>;
Result<std::vector<rows::Piece>> store_rows(const RowSource& source,
                                            std::span<const rows::Piece> previous, const Job& job);

// Adds what SHOW CREATE leaves out: where a sequence stands, and a table's lost characters. False
// if the login may not find out.
Result<bool> complete_definition(Link& link, Definition& relation);

}  // namespace agents::engines::mysql
