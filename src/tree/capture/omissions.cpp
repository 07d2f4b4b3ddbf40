#include "tree/capture/omissions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

std::string too_deep() {
  return "more than " + with_commas(kMaxDepth) + " folders deep";
}

std::string not_captured(std::string_view why) {
  return "not captured (" + std::string(why) + ")";
}

// A local clone links git's objects, which never change, so copies serve as well.
bool misses_its_links(std::string_view path) {
  return path.find("/objects/", path.find(".git/")) == std::string_view::npos;
}

void Omissions::add(std::string path, const std::string& reason, std::string_view fix) {
  const std::scoped_lock lock(mutex_);
  paths_by_reason_[reason].insert(std::move(path));
  if (!fix.empty()) fixes_[reason] = fix;
}

bool Omissions::names(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(paths_by_reason_,
                             [&](const auto& each) { return each.second.contains(path); });
}

std::vector<std::string> Omissions::describe() {
  std::vector<std::string> lines;
  for (Finding& finding : findings()) lines.push_back(std::move(finding.problem));
  return lines;
}

std::vector<Finding> Omissions::findings() {
  constexpr std::size_t kMaxNamed = 10;
  const auto shown = [](const std::string& path) { return path.empty() ? "." : path; };
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> found;
  for (const auto& [reason, paths] : paths_by_reason_) {
    std::vector<std::string> named;
    for (auto path = paths.begin(); path != paths.end() && named.size() < kMaxNamed; ++path) {
      named.push_back(quote(shown(*path)));
    }
    std::string line = reason + ": " + join(named, ", ");
    if (paths.size() > named.size()) {
      line += " and " + with_commas(paths.size() - named.size()) + " more";
    }
    found.push_back({shown(*paths.begin()), std::move(line), fixes_[reason]});
  }
  return found;
}

}  // namespace agents::tree
