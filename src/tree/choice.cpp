#include "tree/choice.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "tree/entry.hpp"

namespace agents::tree {
namespace {

Filter filter_of(std::vector<std::string> patterns) {
  return Filter(Scope{.excludes = {std::move(patterns)}});
}

std::string_view without_root_slash(std::string_view path) {
  return path.substr(path.starts_with('/') ? 1 : 0);
}

// Nothing if it lies outside the root. The root itself is the empty path.
std::optional<std::string> relative_to_root(const std::string& typed, const fs::path& root) {
  if (typed.empty()) return std::nullopt;
  fs::path path = fs::path(typed).lexically_normal();
  if (path.is_absolute()) {
    const auto resolved = [](const fs::path& each) { return resolve_links(each).value_or(each); };
    path =
        is_within(path, root)
            ? path.lexically_relative(root)
            : (resolved(path.parent_path()) / path.filename()).lexically_relative(resolved(root));
  }
  if (path.empty() || *path.begin() == "..") return std::nullopt;
  std::string text = path.string();
  if (text.ends_with('/')) text.pop_back();
  return text == "." ? "" : text;
}

// Whether `test` holds for the entry, or for a folder above it.
template <class Test>
bool at_or_above(std::string_view path, bool is_folder, const Test& test) {
  return any_part_of(path, [&](std::string_view part) {
    return test(part, is_folder || part.size() < path.size());
  });
}

}  // namespace

Choice::Choice(const Selection& selection, const std::vector<std::string>& volatiles,
               const fs::path& root, const fs::path& alias)
    : selection_(selection),
      has_volatiles_(!volatiles.empty()),
      volatile_files_(filter_of(volatiles)) {
  for (const std::string& typed : selection.paths) {
    auto relative = relative_to_root(typed, root);
    if (!relative && !alias.empty()) relative = relative_to_root(typed, alias);
    if (!relative) continue;
    Path& path = paths_.emplace_back(Path{.typed = typed, .relative = *relative});
    if (relative->find_first_of("*?[") == std::string::npos) continue;
    // As in a .gitignore file, only a pattern without a folder matches at any depth.
    const bool is_anchored = typed.find('/') < typed.size() - 1;
    path.pattern =
        filter_of({(is_anchored ? "/" : "**/") + *relative + (typed.ends_with('/') ? "/" : "")});
  }
  for (const std::string& pattern : volatiles) {
    const std::size_t colon = pattern.rfind(':');
    if (colon == std::string::npos) continue;
    volatile_tables_.push_back({filter_of({pattern.substr(0, colon)}), pattern.substr(colon + 1)});
  }
}

Choice Choice::exactly(const std::vector<std::string>& paths) {
  Choice choice({.paths = {""}}, {});  // An empty text names nothing.
  for (const std::string& path : paths) choice.paths_.push_back({.typed = path, .relative = path});
  return choice;
}

bool Choice::Path::names(std::string_view path, bool is_folder) const {
  return path == relative || (pattern && !path.empty() && pattern->leaves_out(path, is_folder));
}

bool Choice::is_volatile(std::string_view path, bool is_folder) const {
  return has_volatiles_ && volatile_files_.leaves_out_at_or_above(path, is_folder);
}

bool Choice::takes_file(std::string_view path, bool is_folder) const {
  path = without_root_slash(path);
  const bool is_spared = is_volatile(path, is_folder);
  if (selection_.empty()) return !is_spared;
  return at_or_above(path, is_folder, [&](std::string_view part, bool is_a_folder) {
    return std::ranges::any_of(paths_, [&](const Path& chosen) {
      return is_spared ? part == chosen.relative && is_volatile(part, is_a_folder)
                       : chosen.names(part, is_a_folder);
    });
  });
}

bool Choice::may_take_tables_of(std::string_view path) const {
  return selection_.paths.empty() ? !is_volatile(without_root_slash(path), false)
                                  : takes_file(path, false);
}

Merge Choice::for_database(std::string_view path) const {
  Merge merge{.selection = selection_};
  merge.selection.paths.clear();
  for (const VolatileTable& each : volatile_tables_) {
    if (each.database.leaves_out_at_or_above(without_root_slash(path), false)) {
      merge.volatiles.push_back(each.table);
    }
  }
  return merge;
}

std::vector<std::string> Choice::paths_naming(std::string_view path, bool is_folder) const {
  std::vector<std::string> typed;
  for (const Path& chosen : paths_) {
    if (chosen.names(without_root_slash(path), is_folder)) typed.push_back(chosen.typed);
  }
  return typed;
}

bool Choice::may_name_inside(std::string_view folder) const {
  const std::string prefix = child_path(without_root_slash(folder), "");
  return std::ranges::any_of(paths_, [&](const Path& chosen) {
    return chosen.pattern || chosen.relative.starts_with(prefix);
  });
}

}  // namespace agents::tree
