#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// The new name of each table that gets one.
using Renames = std::map<std::string, std::string>;

// The clauses of ALTER TABLE that should turn one table into another. None of them changes a value
// of a column that stays. Whether the server accepts them, and what it makes of them, is for a
// trial to show.
struct Alteration {
  std::vector<std::string> insertions;  // Of columns, before the rows are written.
  std::vector<std::string> removals;    // Of foreign keys and checks, whose names others may need.
  std::vector<std::string> changes;     // Of columns, keys, checks and options.
  std::vector<std::string> additions;   // Of foreign keys, for when all tables have their names.
  std::set<std::string> surplus_columns;
  std::set<std::string> added_columns;
  bool renames_columns = false;
  bool loosens = false;        // Until it is done, the table may refuse rows of the other.
  bool concerns_keys = false;  // So a foreign key from or to the table may object.

  // Nothing if a column would have to be moved, converted or computed, or if the partitions
  // differ.
  [[nodiscard]] static std::optional<Alteration> between(const Definition& from,
                                                         const Definition& to,
                                                         const Product& product,
                                                         const Renames& renames = {});

  [[nodiscard]] bool is_empty() const {
    return insertions.empty() && removals.empty() && changes.empty() && additions.empty();
  }
};

using Naming = std::function<std::string(const std::string&)>;

// A table or trigger with other names for the tables that it is about. The constraints that the
// server has named after their table follow it, and `constraint_name` names the rest.
[[nodiscard]] Definition with_names(Definition object, const Naming& table_name,
                                    const Naming& constraint_name);
// As the server prints it after the renames.
[[nodiscard]] Definition after_renames(const Definition& object, const Renames& renames);

}  // namespace agents::engines::mysql
