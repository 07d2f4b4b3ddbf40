#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sql/hiding/lineage.hpp"
#include "sql/hiding/outline.hpp"
#include "sql/hiding/patterns.hpp"

namespace agents::sql {

// A table or a view. Its names are folded, but for `shown` and `columns`.
struct Relation {
  std::string schema;
  std::string name;
  std::string shown;
  bool is_found_unqualified = true;
  std::vector<std::string> columns;
  std::set<std::string> hidden;
  bool is_opaque = false;  // Even which rows it has depends on what is hidden.

  [[nodiscard]] bool hides() const { return is_opaque || !hidden.empty(); }
  [[nodiscard]] bool has_column(const std::string& folded_name) const;
};

// What is hidden in one database: the columns that the patterns name, and all that the catalog
// shows to be made of them.
struct HiddenColumns {
  static HiddenColumns of(const Lineage& lineage, ColumnPatterns patterns, const Dialect& dialect);

  ColumnPatterns patterns;
  Dialect dialect;
  bool strings_may_be_names = false;
  std::string (*find_revealing)(std::span<const Token>) = nullptr;

  // All by folded names.
  std::multimap<std::string, Relation> relations;
  std::multimap<std::string, std::string> routines;  // With their bodies.
  std::set<std::string> revealing_routines;
  // For a routine: the tables with hidden columns whose triggers hand it their rows.
  std::multimap<std::string, Relation> row_handlers;
  // The tables, triggers and routines without which a copy would no longer be known for one.
  std::set<std::string> copiers;
  std::set<std::string> referrers;  // The tables that a foreign key alone shows to hold a copy.
  std::set<std::string> quoters;    // Those whose triggers could put a hidden value into an error.

  [[nodiscard]] bool any() const;
  [[nodiscard]] Outline outline(std::string_view text) const {
    return Outline::of(text, dialect, strings_may_be_names);
  }

  // All that a name may mean, as one; nothing if none of it hides
  // anything. Without a `home` schema, the search path is taken to be unknown.
  [[nodiscard]] std::optional<Relation> resolve(const std::vector<std::string>& parts,
                                                const std::optional<std::string>& home) const;
  // By its name in a diff; null if there is none.
  [[nodiscard]] const Relation* find(std::string_view display_name) const;
};

}  // namespace agents::sql
