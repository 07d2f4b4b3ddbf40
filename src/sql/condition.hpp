#pragma once

#include <string>
#include <string_view>

#include "agents/result.hpp"
#include "sql/dialect.hpp"

// What a user gives to choose rows, as it would follow WHERE.
namespace agents::sql {

[[nodiscard]] Failure unusable_condition(std::string cause);

// Fails if it would reach out of parentheses around it, or holds one of the `forbidden` words.
Result<void> check_one_expression(std::string_view condition, const Dialect& dialect,
                                  std::string_view forbidden = {});

}  // namespace agents::sql
