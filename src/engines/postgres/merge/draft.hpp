#pragma once

#include <map>
#include <set>
#include <string>

#include "engines/postgres/merge/versions.hpp"

namespace agents::engines::postgres {

// An entry of a merge's result.
struct Choice {
  Role side = Role::kOurs;
  const Item* item = nullptr;     // That side's.
  std::optional<Entry> composed;  // In its place, for a table that has parts of both sides.
};

// The result of a merge, while it is put together. It points into the Versions.
struct Draft {
  std::map<std::string, Choice> entries;  // By their keys.
  std::map<std::string, rows::Table> tables;
  std::set<std::string> unpopulated_views;
  // The tables in conflict as a whole, and the side that has won them and their parts.
  std::map<std::string, Role> disputed;
  // By table: the columns that were to go, and stay for a conflict.
  std::map<std::string, std::set<std::string>> spared_columns;
  // The sequences that have given values to rows which lacked a column, and the last of these.
  std::map<std::string, std::string> drawn;
};

}  // namespace agents::engines::postgres
