#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"

namespace agents::store {

// A stretch of a sorted list whose names are lost, known by the names on either side of it.
struct LostRange {
  std::optional<std::string> after;
  std::optional<std::string> before;

  [[nodiscard]] bool holds(const std::string& name) const {
    return (!after || name > *after) && (!before || name < *before);
  }

  // "the tables after 'a' and before 'd'"
  [[nodiscard]] std::string describe(const std::string& things) const {
    if (!after && !before) return "all " + things;
    return "the " + things + (after ? " after " + quote(*after) : "") +
           (after && before ? " and" : "") + (before ? " before " + quote(*before) : "");
  }
};

}  // namespace agents::store
