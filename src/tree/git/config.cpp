#include "tree/git/config.hpp"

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

}  // namespace agents::tree
