#include "tree/graft.hpp"

#include <algorithm>
#include <set>

#include "base/descend.hpp"
#include "base/errors.hpp"

namespace agents::tree {
namespace {

// The names in the folder at `path` that have a graft at or below them.
std::set<std::string> grafted_names(const Grafts& grafts, const std::string& path) {
  const std::string prefix = path.empty() ? "" : path + "/";
  std::set<std::string> names;
  for (auto graft = grafts.upper_bound(prefix);
       graft != grafts.end() && graft->first.starts_with(prefix); ++graft) {
    const std::string_view rest = std::string_view(graft->first).substr(prefix.size());
    names.emplace(rest.substr(0, rest.find('/')));
  }
  return names;
}

Result<std::optional<Entry>> grafted(std::optional<Entry> entry, const std::string& path,
                                     const Permissions& above, const Grafts& grafts,
                                     ChunkStore& store) {
  if (const auto graft = grafts.find(path); graft != grafts.end()) entry = graft->second;
  const std::set<std::string> names = grafted_names(grafts, path);
  if (names.empty() || (entry && entry->kind != Entry::Kind::kDirectory)) return entry;

  const Listing old = TRY(load_listing(entry ? &*entry : nullptr, store));
  Entry folder = entry.value_or(Entry{.kind = Entry::Kind::kDirectory, .permissions = above});
  Listing listing;
  std::ranges::copy_if(old, std::back_inserter(listing),
                       [&](const Entry& child) { return !names.contains(child.name); });
  for (const std::string& name : names) {
    const Entry* found = find_entry(old, name);
    auto child = TRY(descend([&] {
      return grafted(found == nullptr ? std::nullopt : std::optional(*found),
                     child_path(path, name), folder.permissions, grafts, store);
    }));
    if (child) listing.emplace_back(std::move(*child)).name = name;
  }
  if (!entry && listing.empty()) return entry;
  std::ranges::sort(listing, {}, &Entry::name);
  TRY(save_listing(listing, folder, store));
  return folder;
}

}  // namespace

Result<Tree> with_grafts(Tree tree, const Grafts& grafts, ChunkStore& store) {
  if (tree.root || grafts.contains("")) {
    tree.root = TRY(grafted(std::move(tree.root), "", {}, grafts, store));
  }
  return tree;
}

void set_entry(Listing& listing, const std::string& name, std::optional<Entry> entry) {
  auto place = std::ranges::lower_bound(listing, name, std::less{}, &Entry::name);
  if (place != listing.end() && place->name == name) place = listing.erase(place);
  if (entry) listing.insert(place, std::move(*entry));
}

}  // namespace agents::tree
