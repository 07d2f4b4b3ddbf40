#pragma once

#include <functional>
#include <string_view>

#include "agents/operations.hpp"
#include "sql/driver.hpp"

namespace agents::sql {

// Runs a script all or nothing, in one transaction; on a connection that is in one already, in a
// savepoint. The script's own BEGIN, COMMIT and ROLLBACK become savepoints, so they work as
// written and commit nothing. A failure names the statement and its line, says what was applied,
// and leaves no lock that it took.
//
// Where a statement needs a real commit (see Need), the script is cut into as few transactions as
// that allows. If the engine cannot hold one of its statements in a transaction (see
// Placement::kCommits), the script runs as it would in the engine's own client, and stops at the
// first failure.
Result<WriteResult> run_script(Connection& connection, std::string_view bytes,
                               const Context& context);

// Whether the test holds for all of a script's statements, BEGIN, COMMIT and ROLLBACK aside. It
// fails as run_script() would if the script cannot be read.
Result<bool> holds_for_each_statement(std::string_view bytes, const Dialect& dialect,
                                      const std::function<bool(std::string_view)>& test);

}  // namespace agents::sql
