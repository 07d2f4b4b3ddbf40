#pragma once

#include <optional>

#include "engines/postgres/restore/amendment.hpp"

namespace agents::engines::postgres {

// What an amendment may do to a table's columns, beyond their defaults and options.
struct ColumnRights {
  bool may_drop = true;
  bool may_add = true;  // At the end, since no statement can put one elsewhere.
  bool may_retype = true;
  bool follows_parent = false;  // A partition gets new columns and types from its parent.
};

// Nothing if no ALTER TABLE gets there.
[[nodiscard]] std::optional<Amendment> amend_table(const Entry& present, const Entry& target,
                                                   ColumnRights rights);

// The same by way of an empty table without columns. Unlike DROP and CREATE, it keeps the table's
// id.
[[nodiscard]] std::optional<Amendment> refit_table(const Entry& present, const Entry& target);

}  // namespace agents::engines::postgres
