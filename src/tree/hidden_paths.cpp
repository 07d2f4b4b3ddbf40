#include "tree/hidden_paths.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/patterns.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

// Goes on past what cannot be read. `visit` says whether to enter a folder.
template <class Visit>
void walk_below(const fs::path& folder, const Visit& visit) {
  std::error_code failed;
  for (fs::recursive_directory_iterator each(folder, fs::directory_options::skip_permission_denied,
                                             failed);
       !failed && each != fs::recursive_directory_iterator(); each.increment(failed)) {
    if (!visit(*each)) each.disable_recursion_pending();
  }
}

// A pattern as globs from the root, without its `!` and its closing slash.
std::vector<std::string> anchored_globs(std::string_view pattern) {
  if (pattern.starts_with('!')) pattern.remove_prefix(1);
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  std::vector<std::string> globs;
  if (!pattern.empty() && !contains(pattern, '/')) globs.emplace_back("**");
  for (const std::string_view glob : split(pattern, '/')) {
    if (!glob.empty() && glob != ".") globs.emplace_back(glob);
  }
  return globs;
}

std::string respelled(std::string_view pattern, const std::string& path) {
  return (pattern.starts_with('!') ? "!" : "") + path + (pattern.ends_with('/') ? "/" : "");
}

// What is left of the globs once they have matched the names, in each way that they can.
void match_start(std::span<const std::string> globs, std::span<const std::string> names,
                 std::set<std::vector<std::string>>& rests) {
  if (globs.empty() || names.empty()) {
    rests.emplace(globs.begin(), globs.end());
  } else if (globs.front() == "**") {
    match_start(globs.subspan(1), names, rests);
    match_start(globs, names.subspan(1), rests);
  } else if (glob_matches(globs.front(), names.front())) {
    match_start(globs.subspan(1), names.subspan(1), rests);
  }
}

}  // namespace

HiddenPaths::HiddenPaths(const std::vector<std::string>& patterns)
    : filter_(Scope{.excludes = {patterns}}), is_empty_(patterns.empty()) {}

bool HiddenPaths::hides(std::string_view path, bool is_folder) const {
  if (is_empty_) return false;
  const std::string normal = fs::path(path).lexically_normal().relative_path();
  for (auto at = normal.find('/'); at != std::string::npos; at = normal.find('/', at + 1)) {
    if (filter_.leaves_out(normal.substr(0, at), true)) return true;
  }
  return !normal.empty() && normal != "." && filter_.leaves_out(normal, is_folder);
}

Result<void> HiddenPaths::check(std::string_view path) const {
  if (hides(path)) return refuse_hidden(path);
  return {};
}

bool HiddenPaths::hides_file(const fs::path& root, std::string_view path) const {
  if (is_empty_) return false;
  const fs::path file = root / path;
  const auto holds = [&](const fs::path& target) { return is_within(file, target); };
  if (hides(path) || std::ranges::any_of(link_targets(root), holds)) return true;
  const std::optional<Stat> status = examine(file).value_or(std::nullopt);
  return status && S_ISREG(status->st_mode) && status->st_nlink > 1 &&
         hidden_inodes(root).contains({status->st_dev, status->st_ino});
}

std::vector<fs::path> HiddenPaths::find_all(const fs::path& root) const {
  std::vector<fs::path> found;
  if (is_empty_) return found;
  walk_below(root, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    const bool is_hidden = filter_.leaves_out(entry.path().lexically_relative(root).native(),
                                              entry.is_directory(ignored));
    if (is_hidden) found.push_back(resolve_links(entry.path()).value_or(entry.path()));
    return !is_hidden && entry.path().filename() != ".git";
  });
  return found;
}

const HiddenPaths::Inodes& HiddenPaths::hidden_inodes(const fs::path& root) const {
  if (inodes_) return *inodes_;
  Inodes& inodes = inodes_.emplace();
  const auto add = [&](const fs::path& path) {
    if (const auto status = examine(path).value_or(std::nullopt)) {
      inodes.emplace(status->st_dev, status->st_ino);
    }
    return true;
  };
  for (const fs::path& path : find_all(root)) {
    add(path);
    walk_below(path, add);
  }
  return inodes;
}

// To find the deeper ones, every read would have to walk the whole tree.
const std::vector<fs::path>& HiddenPaths::link_targets(const fs::path& root) const {
  if (targets_) return *targets_;
  std::vector<fs::path>& targets = targets_.emplace();
  walk_below(root, [&](const fs::directory_entry& entry) {
    std::error_code ignored;
    if (entry.is_symlink(ignored) &&
        hides(entry.path().filename().native(), entry.is_directory(ignored))) {
      targets.push_back(resolve_links(entry.path()).value_or(entry.path()));
    }
    return false;
  });
  return targets;
}

Failure refuse_hidden(std::string_view path) {
  return fail(ErrorCode::kPermissionDenied, quote(path) + " is hidden",
              "the user keeps its content from being shown",
              "go on without it, or ask the user for what you need");
}

std::vector<std::string> seen_from_inside(const std::vector<std::string>& patterns,
                                          const fs::path& below) {
  std::vector<std::string> names(below.begin(), below.end());
  std::erase(names, ".");
  std::vector<std::string> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> globs = anchored_globs(pattern);
    std::set<std::vector<std::string>> rests;
    if (!globs.empty()) match_start(globs, names, rests);
    for (const std::vector<std::string>& rest : rests) {
      const std::string all = pattern.starts_with('!') ? "!*" : "*";
      seen.push_back(rest.empty() ? all : respelled(pattern, "/" + join(rest, "/")));
    }
  }
  return seen;
}

std::vector<std::string> seen_from_outside(const std::vector<std::string>& patterns,
                                           const fs::path& below) {
  std::vector<std::string> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> globs = anchored_globs(pattern);
    if (globs.empty()) continue;
    seen.push_back(respelled(pattern, exact_pattern(below) + "/" + join(globs, "/")));
  }
  return seen;
}

std::string exact_pattern(const fs::path& path) {
  std::string pattern = "/";
  for (const char c : path.native()) {
    if (contains(R"(\*?[)", c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace agents::tree
