#pragma once

#include <string>

#include "agents/checkpointable.hpp"
#include "engines/postgres/client/link.hpp"

// Knowing that nothing has changed, without a scan.
//
// Rows, definitions, roles and privileges change only when a transaction with an id commits, and
// two snapshots of one run of a server are equal only if none has ended between them. That leaves
// the sequences, which are read.
namespace agents::engines::postgres {

// The open transaction's snapshot, the run of the server, and the login. Two transactions with the
// same moment see the same, unless the server is a standby. It needs pinned settings.
Result<std::string> read_moment(Link& link);

// All that decides what a capture finds, but for the sequences; empty if nothing can vouch for it.
// Call it after begin_reading(), before anything else is read.
Result<std::string> read_mark(Link& link, const Scope& scope);

// What ends the note of a snapshot that was captured at `mark`. It fits no other state.
[[nodiscard]] std::string seal_of(const std::string& mark, const Digest& state);

// Whether a capture would find `previous` again, and the store can still give all of it. False in
// doubt; it fails only if the connection does. It uses a transaction of its own.
Result<bool> stands_still(Link& link, const Manifest& previous, const Job& job);

}  // namespace agents::engines::postgres
