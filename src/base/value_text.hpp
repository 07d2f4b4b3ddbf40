#pragma once

#include <string>

#include "agents/value.hpp"

namespace agents {

// As to_text(), but text is quoted, so that '2' and 'NULL' do not pass for 2 and NULL.
[[nodiscard]] std::string to_quoted_text(const Value& value);

}  // namespace agents
