#pragma once

#include <vector>

#include "agents/query.hpp"
#include "drivers/server/row_text.hpp"

struct st_mysql_field;  // NOLINT(readability-identifier-naming)

namespace agents::drivers::mysql {

// The columns of a result, and how to read the text of each.
struct ResultShape {
  ResultColumns columns;
  std::vector<server::ValueKind> kinds;

  [[nodiscard]] static ResultShape of(const st_mysql_field* fields, unsigned count);
};

}  // namespace agents::drivers::mysql
