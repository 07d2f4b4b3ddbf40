#pragma once

#include <memory>
#include <string_view>

#include "drivers/dbx_client/agent.hpp"
#include "sql/driver.hpp"

namespace agents::drivers::dbx_client {

// Starts a query, whose rows come in pages. It has no deadline: the executor interrupts it.
Result<std::unique_ptr<sql::Cursor>> open_query(Agent& agent, std::string_view query);

// Runs a statement to its end, within the statement timeout.
Result<std::unique_ptr<sql::Cursor>> run_whole(Agent& agent, std::string_view statement);

// Runs the statements as one transaction of the agent's, and says how many rows they changed.
Result<std::uint64_t> run_together(Agent& agent, const std::vector<std::string>& statements);

}  // namespace agents::drivers::dbx_client
