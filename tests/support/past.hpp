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

// What `resource ls`, `describe` and `read` print of shop/db with those options. The last names
// where it has read, and has the objects in the order of their making; neither counts here.
[[nodiscard]] inline std::string schema_shown(const World& world, const std::string& options = {}) {
  const std::string of_it = " shop/db " + options;
  return world.sh("agents resource ls" + of_it + " && agents resource describe" + of_it +
                  " && agents resource read" + of_it + " | grep -v '^-- ' | sort");
}

}  // namespace agents::test
