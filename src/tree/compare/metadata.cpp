#include "tree/compare/metadata.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace agents::tree {
namespace {

std::string title_of_attribute(const std::string& name) {
  if (name == kAccessAcl) return "ACL";
  return name == kDefaultAcl ? "default ACL" : "attribute " + name;
}

void describe_attributes(const Attributes& before, const Attributes& after,
                         std::vector<std::string>& details) {
  for (const auto& [name, value] : before) {
    const auto now = after.find(name);
    if (now != after.end() && now->second == value) continue;
    details.push_back(title_of_attribute(name) + (now == after.end() ? " removed" : " changed"));
  }
  for (const auto& [name, value] : after) {
    if (!before.contains(name)) details.push_back(title_of_attribute(name) + " added");
  }
}

std::string total_of(const Holes& holes) {
  std::uint64_t total = 0;
  for (const Hole& hole : holes) total += hole.size;
  return human_size(total);
}

}  // namespace

std::vector<std::string> describe_metadata(const Entry& before, const Entry& after) {
  std::vector<std::string> details;
  const Permissions& was = before.permissions;
  const Permissions& now = after.permissions;
  if (was.owner != now.owner || was.group != now.group) {
    details.push_back(
        fmt::format("owner {}:{} → {}:{}", was.owner, was.group, now.owner, now.group));
  }
  if (before.attributes && after.attributes) {
    describe_attributes(*before.attributes, *after.attributes, details);
  }
  if (before.holes && after.holes && before.holes != after.holes) {
    details.push_back("holes " + total_of(*before.holes) + " → " + total_of(*after.holes));
  }
  return details;
}

}  // namespace agents::tree
