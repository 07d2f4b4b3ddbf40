#include "tree/capture/omissions.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents::tree {

void Omissions::add(std::string path, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  paths_by_reason_[reason].insert(std::move(path));
}

bool Omissions::names(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(paths_by_reason_,
                             [&](const auto& each) { return each.second.contains(path); });
}

std::vector<std::string> Omissions::describe() {
  constexpr std::size_t kMaxNamed = 10;
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> lines;
  for (const auto& [reason, paths] : paths_by_reason_) {
    std::vector<std::string> named;
    for (auto path = paths.begin(); path != paths.end() && named.size() < kMaxNamed; ++path) {
      named.push_back(quote(path->empty() ? "." : *path));
    }
    std::string& line = lines.emplace_back(reason + ": " + join(named, ", "));
    if (paths.size() > named.size()) {
      line += " and " + with_commas(paths.size() - named.size()) + " more";
    }
  }
  return lines;
}

}  // namespace agents::tree
