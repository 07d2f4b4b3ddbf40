#pragma once

#include <vector>

#include "agents/query.hpp"
#include "rows/row_text.hpp"

struct st_mysql_field;  // NOLINT(readability-identifier-naming)

namespace agents::engines::mysql {

// The columns of a result, and how to read the text of each.
struct ResultShape {
  ResultColumns columns;
  std::vector<rows::ValueKind> kinds;

  [[nodiscard]] static ResultShape of(const st_mysql_field* fields, unsigned count);
};

}  // namespace agents::engines::mysql
