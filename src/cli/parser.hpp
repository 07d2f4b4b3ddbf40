#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace agents::cli {

// Errors name options but never repeat a value or an operand, which may be a secret.
Result<Arguments> parse_arguments(std::vector<std::string> words,
                                  const std::vector<Option>& options);

Result<void> check_operands(const Command& command, const Arguments& arguments);

}  // namespace agents::cli
