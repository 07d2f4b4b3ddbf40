#pragma once

#include <set>
#include <string>
#include <string_view>

#include "agents/changes.hpp"
#include "agents/conflicts.hpp"
#include "sql/hiding/hidden_columns.hpp"

namespace agents::workspace {

// Masks the hidden cells of one database. The states that are compared may be older than the
// catalog that `hidden` was read from, so what that lacks is masked if in any doubt.
class CellMask {
 public:
  explicit CellMask(sql::HiddenColumns hidden) : hidden_(std::move(hidden)) {}
  // For a database of which nothing is known.
  static CellMask of_everything();

  void apply(DatabaseChanges& changes) const;
  void apply(Conflict& conflict) const;
  [[nodiscard]] std::string without_values(std::string_view message) const;

 private:
  bool hides(const std::string& table, const std::string& column) const;
  bool may_hide_any(const std::string& table) const;
  std::set<std::string> moved_in(const DatabaseChanges& changes, const std::string& table) const;
  bool takes_place_of_hidden(const DatabaseChanges& changes, const std::string& table) const;

  sql::HiddenColumns hidden_;
};

}  // namespace agents::workspace
