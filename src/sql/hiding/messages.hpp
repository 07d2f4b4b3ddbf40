#pragma once

#include <string>
#include <string_view>

#include "sql/hiding/hidden_columns.hpp"

namespace agents::sql {

// An engine's message, cut where it starts to quote a row, or something that is neither a name nor
// part of the statement. A value may hold any quote, so its end cannot be told.
[[nodiscard]] std::string without_values(std::string_view message, const HiddenColumns& hidden,
                                         std::string_view statement = {});

// Whether it has one of the phrases with which an engine quotes a row or a key.
[[nodiscard]] bool quotes_a_row(std::string_view message);

}  // namespace agents::sql
