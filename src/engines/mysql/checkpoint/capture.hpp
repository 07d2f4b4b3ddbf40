#pragma once

#include "drivers/mysql/state.hpp"

// In these, `previous` only saves storing again what it holds.
namespace agents::drivers::mysql {

// The database at one instant. Writers to InnoDB tables go on meanwhile.
[[nodiscard]] Result<State> capture_live(const Address& address, const State& previous,
                                         const Job& job);

// The database whose tables and sequences are locked: those without transactions by `plain`.
[[nodiscard]] Result<State> capture_locked(Session& session, Session& plain, Inventory inventory,
                                           const State& previous, const Job& job);

// One table as the session sees it.
[[nodiscard]] Result<server::Table> read_table(Session& session, const std::string& name,
                                               const State& previous, const Job& job);

// Stores the rows that the source passes to its sink.
using RowSource = std::function<Result<void>(const server::LineSink&)>;
[[nodiscard]] Result<std::vector<server::Piece>> store_rows(const RowSource& source,
                                                            std::span<const server::Piece> previous,
                                                            const Job& job);

// Adds what SHOW CREATE leaves out: where a sequence stands, and a table's lost characters. False
// if the login may not find out.
[[nodiscard]] Result<bool> complete_definition(Session& session, Definition& relation);

}  // namespace agents::drivers::mysql
