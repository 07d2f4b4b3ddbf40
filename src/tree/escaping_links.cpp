#include "tree/escaping_links.hpp"

#include <climits>

#include "base/os/paths.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/capture/walk.hpp"
#include "tree/git/git.hpp"

namespace agents::tree {
namespace {

// As it is written. Empty if the entry points nowhere.
fs::path target_of(const Visited& entry) {
  if (S_ISLNK(entry.status.st_mode)) return read_link(entry.folder, entry.name).value_or("");
  if (entry.name != ".git" || !S_ISREG(entry.status.st_mode)) return {};
  const auto file = entry.folder.open_child(entry.name, O_RDONLY | O_NONBLOCK);
  std::string text(PATH_MAX, '\0');
  text.resize(file ? file->read_at(0, text).value_or(0) : 0);
  return git_folder_named_in(text);
}

template <class Predicate>
std::vector<std::string> name_entries(const fs::path& root, const std::string& title,
                                      Predicate is_wanted) {
  auto folder = open_folder(root);
  if (!folder) return {};
  Omissions found;
  std::ignore = walk(std::move(*folder), "", [&](const Visited& entry) {
    if (is_wanted(entry)) found.add(entry.path, title);
    return true;
  });
  return found.describe();
}

}  // namespace

std::vector<std::string> escaping_links_in(const fs::path& root) {
  return name_entries(
      root, "other programs can reach outside the sandbox through", [&](const Visited& entry) {
        const fs::path target = target_of(entry);
        if (target.empty()) return false;
        const fs::path path = entry.folder.name() / target;
        return !is_within(resolve_links(path).value_or(path.lexically_normal()), root);
      });
}

std::vector<std::string> links_into(const fs::path& root) {
  return name_entries(root, "committed links still lead into it", [&](const Visited& entry) {
    return S_ISLNK(entry.status.st_mode) && is_within(target_of(entry), root);
  });
}

}  // namespace agents::tree
