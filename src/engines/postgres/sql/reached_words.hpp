#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// The words of a script, and of every default, routine, view, trigger, rule and cascade that it may
// set off. What stands in a string or a comment counts too.
class ReachedWords {
 public:
  static Result<ReachedWords> of(Link& link, std::string_view script);

  // They are in lower case, with spaces between.
  [[nodiscard]] bool has_one_of(std::string_view words) const;
  [[nodiscard]] bool has_one_starting(std::string_view prefix) const;
  // For the name of a table or a routine, without its schema.
  [[nodiscard]] bool may_name(std::string_view name) const;

 private:
  std::set<std::string, std::less<>> words_;
};

}  // namespace agents::engines::postgres
