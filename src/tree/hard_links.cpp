#include "tree/hard_links.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/errors.hpp"

namespace agents::tree {

HardLinks restricted(HardLinks links, const std::function<bool(const std::string&)>& keeps) {
  for (auto& names : links) std::erase_if(names, std::not_fn(keeps));
  return combined(std::move(links), {});
}

HardLinks combined(HardLinks links, const HardLinks& more) {
  links.insert(links.end(), more.begin(), more.end());
  std::erase_if(links, [](const auto& names) { return names.size() < 2; });
  for (auto& names : links) std::ranges::sort(names);
  std::ranges::sort(links);
  return links;
}

LinkIndex::LinkIndex(const HardLinks& links) {
  for (const auto& names : links)
    for (const std::string& name : names) groups_[name] = names;
}

LinkIndex::LinkIndex(const std::optional<HardLinks>& links) {
  if (links) *this = LinkIndex(*links);
}

std::span<const std::string> LinkIndex::names_of(std::string_view path) const {
  const auto found = groups_.find(path);
  return found == groups_.end() ? std::span<const std::string>() : found->second;
}

std::set<std::string> relinked_names(const HardLinks& before, const HardLinks& after) {
  HardLinks differing;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(differing));
  std::set<std::string> names;
  for (const auto& group : differing) names.insert(group.begin(), group.end());
  return names;
}

Result<void> link_over(const File& from, const std::string& source, const File& to,
                       const std::string& name) {
  const std::string path = to.name_of(name);
  const std::string temporary = temporary_name();
  if (::linkat(from.descriptor(), source.c_str(), to.descriptor(), temporary.c_str(), 0) != 0) {
    return cannot("link", path);
  }
  Result<void> renamed;
  if (::renameat(to.descriptor(), temporary.c_str(), to.descriptor(), name.c_str()) != 0) {
    renamed = cannot("replace", path);
  }
  // A rename between two names of one file leaves both.
  ::unlinkat(to.descriptor(), temporary.c_str(), 0);
  return renamed;
}

}  // namespace agents::tree
