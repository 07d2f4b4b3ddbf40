#include "tree/git/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace agents::tree {
namespace {

// The lines of each section, by its heading.
std::map<std::string, std::string> sections_of(std::string_view config) {
  std::map<std::string, std::string> sections;
  std::string heading;
  for (const std::string_view line : split(config, '\n')) {
    const std::string_view text = trim(line);
    if (text.starts_with('[')) heading = text.substr(0, text.rfind(']'));
    if (!text.empty()) sections[heading].append(line) += '\n';
  }
  return sections;
}

}  // namespace

std::string with_lost_sections(const std::string& now, const std::string& then) {
  auto sections = sections_of(now);
  const auto old_sections = sections_of(then);
  if (now.empty() || (old_sections.contains("[core") && !sections.contains("[core"))) return then;
  std::string lost;
  for (const auto& section : old_sections) {
    if (section.first.ends_with('"') && sections.insert(section).second) lost += section.second;
  }
  if (sections == old_sections) return then;
  return now + (lost.empty() || now.ends_with('\n') ? "" : "\n") + lost;
}

std::string bare_essentials_of(const std::string& config) {
  auto sections = sections_of(to_lower(config));
  std::string kept;
  for (const auto& [heading, keys] :
       {std::pair{"[core", " repositoryformatversion filemode bare logallrefupdates "},
        {"[extensions", " objectformat refstorage "}}) {
    std::string lines;
    for (const std::string_view line : split(sections[heading], '\n')) {
      const std::vector<std::string_view> parts = split(line, '=');
      const std::string key(trim(parts.front()));
      const std::string value(trim(parts.back()));
      if (parts.size() != 2 || contains(key, ' ') || !contains(keys, " " + key + " ")) continue;
      if (std::ranges::all_of(value, is_alphanumeric))
        lines += fmt::format("\t{} = {}\n", key, value);
    }
    if (!lines.empty()) kept += fmt::format("{}]\n{}", heading, lines);
  }
  return kept;
}

}  // namespace agents::tree
