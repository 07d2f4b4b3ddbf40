#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/driver.hpp"
#include "sql/statements.hpp"

namespace agents::sql {

using Statements = std::vector<Statement>;

inline constexpr std::string_view kNothingApplied = "nothing was applied";
inline constexpr std::string_view kCommitFailed = "the commit failed";

// A script's statements by where they run, relative to its one transaction.
struct ScriptPlan {
  Statements before;
  Statements inside;
  Statements after;
  Statements as_written;  // The whole script instead, if no transaction can span it.
};

// Refuses a script that could not run as its author means it.
Result<ScriptPlan> plan_script(const Connection& connection, Statements statements);

// How many of these statements share a transaction with the first, given what they need.
[[nodiscard]] std::size_t length_of_first_part(std::span<const Statement> statements);

// Its line and how it starts, without a secret, for a message.
[[nodiscard]] std::string describe(const Statement& statement, const Dialect& dialect);

}  // namespace agents::sql
