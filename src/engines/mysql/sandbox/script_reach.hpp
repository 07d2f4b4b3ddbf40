#pragma once

#include <set>
#include <string>

#include "engines/mysql/schema/inventory.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// What a script can change, and under which conditions it means the same.
struct ScriptReach {
  bool is_known = true;            // If not, the rest says nothing.
  std::set<std::string> names;     // The tables and sequences whose rows or counters it can change.
  std::vector<Definition> tables;  // Those of them that are tables.
  // One transaction holds all of it, and it takes no snapshot.
  bool is_transactional = true;
  // It uses only those tables, each under its own name, and never ends a lock.
  bool runs_under_lock = true;

  // `catalog` is a pinned session, and `connection` the one that is going to run it.
  static Result<ScriptReach> of(std::string_view script, Link& catalog,
                                const sql::Connection& connection);
};

}  // namespace agents::engines::mysql
