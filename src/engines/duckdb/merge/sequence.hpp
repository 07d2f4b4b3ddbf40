#pragma once

#include <cstdint>
#include <string>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

struct Sequence {
  std::string head;  // Its definition up to the next value,
  std::string tail;  // and after it.
  std::int64_t next = 1;
  std::int64_t increment = 1;
  std::int64_t last = INT64_MAX;  // The limit that it moves towards.

  explicit Sequence(const Object& object);

  [[nodiscard]] bool is_past(std::int64_t value) const {
    return increment > 0 ? next > value : next < value;
  }
};

// Has the planned sequence give `next` next. DuckDB cannot set one, so it takes numbers from the
// one that ours has, or makes a new one.
void plan_next_value(ObjectPlan& plan, std::int64_t next);

}  // namespace agents::engines::duckdb
