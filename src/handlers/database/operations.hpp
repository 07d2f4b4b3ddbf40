#pragma once

#include <string_view>

#include "agents/checkpointable.hpp"
#include "agents/operations.hpp"
#include "sql/driver.hpp"

// Operations that are the same on a handler's connection and on a sandbox's.
namespace agents::handlers {

Result<Content> read_ddl(sql::Connection& connection);
Result<void> check_table_name(std::string_view name);
Result<DeleteResult> drop_table(sql::Connection& connection, std::string_view name,
                                const Context& context);

// Takes all the steps of a restore, and keeps nothing of the state that it replaces.
Result<Manifest> restore_whole(Checkpointable& copy, const Manifest& state, const Job& job);

// The refusals of every kind of sandbox.
[[nodiscard]] Failure sandbox_has_ended();
[[nodiscard]] Failure no_sandbox_checkpoint(std::string_view id);

}  // namespace agents::handlers
