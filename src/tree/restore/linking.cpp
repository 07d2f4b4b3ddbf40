#include "tree/restore/linking.hpp"

#include <algorithm>

#include "tree/hard_links.hpp"

namespace agents::tree {

Linking::Linking(const Tree& present, const Tree& goal, const Difference& plan,
                 const Scope& scope) {
  if (!goal.hard_links || goal.hard_links->empty()) return;
  std::map<std::string_view, const Difference*> planned;
  for (const Difference* change : flatten(plan)) planned[change->path] = change;
  const auto is_planned = [&](const std::string& name) { return planned.contains(name); };
  const Filter filter(scope);
  const LinkIndex now(present.hard_links);

  for (std::vector<std::string> names : *goal.hard_links) {
    if (std::ranges::none_of(names, is_planned)) continue;
    std::erase_if(names, [&](const std::string& name) { return !is_in_scope(name, filter); });
    // Best is a name that is right already, and next one that exists.
    const std::string source = std::ranges::min(names, {}, [&](const std::string& name) {
      if (!is_planned(name)) return 0;
      return planned.at(name)->same_kind() ? 1 : 2;
    });
    for (const std::string& name : names) {
      if (name != source && is_planned(name)) sources_[name] = source;
    }
    const auto shared = now.names_of(source);
    if (std::ranges::includes(names, shared)) names_that_stay_[source] = shared.size();
  }
}

const std::string* Linking::source_of(const std::string& path) const {
  const auto found = sources_.find(path);
  return found == sources_.end() ? nullptr : &found->second;
}

bool Linking::may_change_in_place(const std::string& path, nlink_t names) const {
  const auto found = names_that_stay_.find(path);
  return names == 1 || (found != names_that_stay_.end() && found->second == names);
}

}  // namespace agents::tree
