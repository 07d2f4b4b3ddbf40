#include "tree/filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "tree/entry.hpp"

namespace agents::tree {
namespace {

constexpr std::string_view kAnyDepth = "**";

// Most globs are a name or an ending, and every file of a tree meets each of them.
bool match_one(const std::string& glob, std::string_view name) {
  const bool is_ending = glob.starts_with('*');
  const std::string_view rest = std::string_view(glob).substr(is_ending ? 1 : 0);
  const auto is_special = [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; };
  if (std::ranges::any_of(rest, is_special)) {
    return ::fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0;
  }
  return is_ending ? name.ends_with(rest) : name == rest;
}

// Only the latest "**" ever takes more names, since an earlier one could gain nothing by that.
bool match_all(std::span<const std::string> globs, std::span<const std::string_view> names) {
  std::optional<std::size_t> after_any_depth;
  std::size_t first_untaken = 0;
  std::size_t glob = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (glob < globs.size() && globs[glob] == kAnyDepth) {
      // At the end it stands for everything inside; elsewhere, for any number of folders.
      if (++glob == globs.size()) return true;
      after_any_depth = glob;
      first_untaken = name;
    } else if (glob < globs.size() && match_one(globs[glob], names[name])) {
      ++glob;
      ++name;
    } else if (after_any_depth) {
      glob = *after_any_depth;
      name = ++first_untaken;
    } else {
      return false;
    }
  }
  return glob == globs.size();
}

}  // namespace

bool Filter::Pattern::matches(std::string_view path) const {
  const bool is_of_any_folder = segments.size() == 2 && segments.front() == kAnyDepth;
  if (path.empty() || segments.empty()) return match_all(segments, split(path, '/'));
  // The last glob has to match the last name, which rules out most paths without a split.
  if (!match_one(segments.back(), path.substr(path.rfind('/') + 1))) return false;
  return is_of_any_folder || match_all(segments, split(path, '/'));
}

Filter::Pattern Filter::parse(std::string_view text) {
  Pattern pattern{.negated = text.starts_with('!'), .folders_only = text.ends_with('/')};
  if (pattern.negated) text.remove_prefix(1);
  if (pattern.folders_only) text.remove_suffix(1);
  for (const std::string_view segment : split(text, '/')) {
    // A shell's completion writes "./" for the root.
    if (!segment.empty() && segment != ".") pattern.segments.emplace_back(segment);
  }
  if (!pattern.segments.empty() && !contains(text, '/')) {
    pattern.segments.emplace(pattern.segments.begin(), kAnyDepth);
  }
  return pattern;
}

Filter::Filter(const Scope& scope) : left_out_(scope.left_out) {
  for (const auto& list : scope.excludes) {
    if (list.empty()) continue;
    std::ranges::transform(list.rbegin(), list.rend(), std::back_inserter(lists_.emplace_back()),
                           parse);
  }
  if (scope.keep_git) lists_.push_back({parse(".git")});
}

bool Filter::leaves_out(std::string_view path, bool is_folder) const {
  if (std::ranges::find(left_out_, path) != left_out_.end()) return true;
  return std::ranges::any_of(lists_, [&](const std::vector<Pattern>& list) {
    const auto last = std::ranges::find_if(list, [&](const Pattern& pattern) {
      return (is_folder || !pattern.folders_only) && pattern.matches(path);
    });
    return last != list.end() && !last->negated;
  });
}

bool Filter::leaves_out_at_or_above(std::string_view path, bool is_folder) const {
  return any_part_of(path, [&](std::string_view part) {
    return !part.empty() && leaves_out(part, is_folder || part.size() < path.size());
  });
}

}  // namespace agents::tree
