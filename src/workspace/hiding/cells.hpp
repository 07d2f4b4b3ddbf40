#pragma once

#include <set>
#include <string>
#include <string_view>

#include "agents/changes.hpp"
#include "agents/conflicts.hpp"
#include "sql/hiding/hidden_columns.hpp"

namespace agents::workspace {

// Who has made some changes.
enum class Author { kAnybody, kThisView };

// Masks the hidden cells of one database. Of a table or column that its catalog does not have now,
// nobody can tell what it was made of, so that is masked too.
class CellMask {
 public:
  explicit CellMask(sql::HiddenColumns hidden) : hidden_(std::move(hidden)) {}
  // For a database of which nothing is known.
  static CellMask of_everything();

  void apply(DatabaseChanges& changes, Author author = Author::kAnybody) const;
  void apply(Conflict& conflict) const;
  [[nodiscard]] std::string without_values(std::string_view message) const;

 private:
  bool hides(const std::string& table, const std::string& column) const;
  bool hides_written(const std::string& table, const std::string& column) const;
  bool may_hide_any(const std::string& table) const;
  std::set<std::string> moved_in(const DatabaseChanges& changes, const std::string& table) const;
  bool moves_hidden_table(const DatabaseChanges& changes) const;

  sql::HiddenColumns hidden_;
};

}  // namespace agents::workspace
