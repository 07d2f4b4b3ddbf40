#include "sql/hiding/hidden_columns.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sql/hiding/spread.hpp"

namespace agents::sql {

bool Relation::has_column(const std::string& folded_name) const {
  return std::ranges::count(columns, folded_name, folded) > 0;
}

HiddenColumns HiddenColumns::of(const Lineage& lineage, ColumnPatterns patterns,
                                const Dialect& dialect) {
  HiddenColumns hidden{.patterns = std::move(patterns),
                       .dialect = dialect,
                       .strings_may_be_names = lineage.strings_may_be_names,
                       .find_revealing = lineage.find_revealing};
  std::map<std::pair<std::string_view, std::string_view>, Relation*> by_exact_name;
  std::vector<std::string> names;
  for (const Record& row : lineage.relations) {
    const Relation relation{folded(row[0]), folded(row[1]), row[1], is_true(row[3])};
    by_exact_name[{row[0], row[1]}] = &hidden.relations.emplace(relation.name, relation)->second;
    names.push_back(relation.name);
  }
  hidden.patterns.widen_to_strangers(names);
  for (const Record& row : lineage.columns) {
    const auto found = by_exact_name.find({row[0], row[1]});
    if (found == by_exact_name.end()) continue;
    Relation& relation = *found->second;
    if (std::ranges::count(relation.columns, row[2]) == 0) relation.columns.push_back(row[2]);
    if (hidden.patterns.decide(relation.schema, relation.name, folded(row[2])) == true) {
      relation.hidden.insert(folded(row[2]));
    }
  }
  for (const Record& row : lineage.routines) hidden.routines.emplace(folded(row[0]), row[1]);
  if (hidden.any()) spread(lineage, hidden);
  return hidden;
}

bool HiddenColumns::any() const {
  return std::ranges::any_of(relations, [](const auto& each) { return each.second.hides(); });
}

std::optional<Relation> HiddenColumns::resolve(const std::vector<std::string>& parts,
                                               const std::optional<std::string>& home) const {
  const auto [first, last] = relations.equal_range(parts.back());
  const auto is_meant = [&](const auto& entry) {
    const Relation& each = entry.second;
    if (parts.size() > 1) return each.schema == parts[parts.size() - 2];
    return home && (each.is_found_unqualified || each.schema == *home);
  };
  const bool is_known = std::any_of(first, last, is_meant);
  std::optional<Relation> all;
  for (const auto& entry : std::ranges::subrange(first, last)) {
    const Relation& each = entry.second;
    if (!each.hides() || (is_known && !is_meant(entry))) continue;
    if (!all) all = each;
    all->hidden.insert(each.hidden.begin(), each.hidden.end());
    all->is_opaque = all->is_opaque || each.is_opaque;
  }
  return all;
}

const Relation* HiddenColumns::find(std::string_view display_name) const {
  const std::string wanted = replace_all(display_name, "\"", "");
  const Relation* found = nullptr;
  for (const auto& [name, each] : relations) {
    const bool is_default = Token{.text = each.schema}.is_one_of("public main");
    const std::string prefix = each.schema.empty() || is_default ? "" : each.schema + ".";
    const bool is_it = wanted.size() > prefix.size() &&
                       equals_ignoring_case(wanted.substr(0, prefix.size()), prefix) &&
                       folded(wanted.substr(prefix.size())) == name;
    if (is_it && (found == nullptr || each.hides())) found = &each;
  }
  return found;
}

}  // namespace agents::sql
