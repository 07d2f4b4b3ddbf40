#include "tree/stored_paths.hpp"

#include <deque>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

constexpr int kMaxLinksFollowed = 40;  // As in Linux.
constexpr std::size_t kListingsKept = 256;

}  // namespace

Result<fs::path> StoredPaths::resolve(const fs::path& path) {
  std::deque<fs::path> names(path.begin(), path.end());
  fs::path reached = "/";
  for (int links = 0; !names.empty();) {
    const fs::path name = std::move(names.front());
    names.pop_front();
    if (name.empty() || name == ".") continue;
    reached = name == ".." ? reached.parent_path() : reached / name;
    if (!is_within(reached, root_)) continue;
    const Found found = TRY(nearest(reached));
    if (found.entry.kind != Entry::Kind::kSymlink) continue;
    if (++links > kMaxLinksFollowed) {
      return os_failure(ELOOP, "cannot follow " + quote(relative(reached)));
    }
    const fs::path target = found.entry.text;
    names.insert(names.begin(), target.begin(), target.end());
    reached = reached.parent_path();
  }
  return reached;
}

Result<StoredPaths::Found> StoredPaths::nearest(const fs::path& path) {
  Found found{top_, root_};
  for (const fs::path& name : fs::path(relative(path))) {
    if (!is_folder(&found.entry)) break;
    const Entry* child = find_entry(*TRY(children(found.entry)), name.native());
    if (child == nullptr) break;
    found.entry = *child;
    found.path /= name;
  }
  return found;
}

Result<const Listing*> StoredPaths::children(const Entry& folder) {
  if (const auto known = listings_.find(folder.link); known != listings_.end()) {
    return &known->second;
  }
  Listing listing = TRY(load_listing(&folder, store_));
  if (listings_.size() == kListingsKept) listings_.clear();
  return &listings_.emplace(folder.link, std::move(listing)).first->second;
}

std::string StoredPaths::relative(const fs::path& path) const {
  return path == root_ ? "" : path.lexically_relative(root_).native();
}

}  // namespace agents::tree
