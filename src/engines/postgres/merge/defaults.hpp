#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// The values that one table's rows get in the columns which they lack.
class Defaults {
 public:
  // Without a link, only constants are known. All of these must outlive it.
  Defaults(const std::string& table, const Versions& versions, Link* link, Draft& draft)
      : table_(table), versions_(versions), link_(link), draft_(draft) {}

  // From now on the values go into rows, so a column's own sequence may give them.
  void allow_sequences() { may_draw_ = true; }

  // As TableSource::default_of().
  Result<std::optional<std::string>> next(Role role, const rows::Column& column);

 private:
  struct Supply {
    std::string expression;  // Empty if there is no default.
    std::string sequence;    // Its name, if the default only draws on one.
    std::vector<std::string> fields;
    std::size_t batch = 1;  // 0 once the server has refused.
  };

  [[nodiscard]] Supply supply_for(Role role, const rows::Column& column) const;
  std::optional<std::string> draw(Role role, const std::string& sequence);

  const std::string& table_;
  const Versions& versions_;
  Link* link_;
  Draft& draft_;
  bool may_draw_ = false;
  std::map<std::pair<Role, std::string>, Supply> supplies_;
};

}  // namespace agents::engines::postgres
