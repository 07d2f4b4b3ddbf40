#pragma once

#include <string>
#include <vector>

#include "agents/value.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "support/world.hpp"

namespace agents::test {

// The answer of shop/db as it was then, spelled as Database::sql() would.
[[nodiscard]] inline Result<std::string> answer_at(const World& world, const std::string& when,
                                                   const std::string& sql) {
  const QueryResult result = TRY(TRY(world.resource("shop/db").at(when)).query(sql));
  std::string text;
  for (const Row& row : result.rows) {
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (const Value& cell : row) cells.push_back(to_text(cell));
    text += join(cells, "|") + "\n";
  }
  return text;
}

// What `resource read`, `ls` and `describe` print of shop/db with those options.
[[nodiscard]] inline std::string schema_shown(const World& world, const std::string& options = {}) {
  return world.sh("for verb in read ls describe; do agents resource $verb shop/db " + options +
                  " || exit; done");
}

}  // namespace agents::test
