#include "sql/exclusions.hpp"

#include <algorithm>

#include "base/patterns.hpp"

namespace agents::sql {
namespace {

bool takes_back(const std::string& pattern) {
  return pattern.starts_with('!');
}

bool names_table(const std::string& pattern, const std::string& table) {
  return glob_matches(takes_back(pattern) ? pattern.substr(1) : pattern, table);
}

template <class Decides>
bool any_list_excludes(const agents::Scope& scope, Decides decides) {
  return std::ranges::any_of(scope.excludes, [&](const std::vector<std::string>& patterns) {
    const auto last = std::find_if(patterns.rbegin(), patterns.rend(), decides);
    return last != patterns.rend() && !takes_back(*last);
  });
}

}  // namespace

bool is_excluded(const std::string& table, const agents::Scope& scope) {
  return any_list_excludes(scope, [&](const auto& pattern) { return names_table(pattern, table); });
}

bool is_excluded(const std::vector<std::string>& names, const agents::Scope& scope) {
  return any_list_excludes(scope, [&](const auto& pattern) {
    return std::ranges::any_of(names, [&](const auto& name) { return names_table(pattern, name); });
  });
}

bool is_surely_excluded(const std::string& table, const agents::Scope& scope) {
  return any_list_excludes(scope, [&](const auto& pattern) {
    return takes_back(pattern) || names_table(pattern, table);
  });
}

}  // namespace agents::sql
