#pragma once

#include <span>
#include <vector>

#include "base/codec.hpp"
#include "engines/mysql/checkpoint/row_format.hpp"
#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/checkpoint/watch.hpp"

// The two steps in which a capture reads tables.
namespace agents::engines::mysql {

// A table whose rows are yet to be read.
struct Unread {
  const Definition* definition = nullptr;
  RowFormat format;
  rows::Table table;

  // All that decides how its rows are stored.
  void encode_shape(Encoder& out) const;
};

// Completes the definitions of the tables and sequences that are stored in that way.
Result<std::vector<Unread>> survey(Link& link, Storage storage, State& state, const Scope& scope);

// Moves the tables to the end of the state's, with their rows: those of `previous` if the watch
// vouches for them. `watch` is null for tables without transactions, of which it knows nothing.
Result<void> add_rows(Link& link, std::span<Unread> tables, State& state, const State& previous,
                      Watch* watch, const Job& job);

}  // namespace agents::engines::mysql
