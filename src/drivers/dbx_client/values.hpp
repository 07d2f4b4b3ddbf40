#pragma once

#include <string>
#include <string_view>

#include "agents/value.hpp"
#include "rpc/json.hpp"

namespace agents::drivers::dbx_client {

// The JSON with quotes around each number that parsing would alter: 1.50, or 30 digits.
[[nodiscard]] std::string with_exact_numbers(std::string_view json);

// A cell of a result. Agents disagree on how to send numbers, so the column's type decides.
[[nodiscard]] Value to_value(const rpc::Json& cell, std::string_view column_type);

}  // namespace agents::drivers::dbx_client
