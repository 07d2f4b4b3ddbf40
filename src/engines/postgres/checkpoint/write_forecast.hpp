#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// What a script's words say about running it on a snapshot that is a little older than itself.
struct WriteForecast {
  // Not if it needs several transactions, chooses its isolation level, or waits for others.
  bool fits = true;
  // It only writes rows, and to take it back and run it again would leave no trace.
  bool may_repeat = true;
  std::set<std::string> written;  // The ids of the tables that it may write,
  std::set<std::string> altered;  // and of those that it may keep readers from.

  // Without a script it is for a DROP, whose table shows only once it has run.
  static Result<WriteForecast> of(Link& link, std::optional<std::string_view> script);
};

}  // namespace agents::engines::postgres
