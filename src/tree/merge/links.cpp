#include "tree/merge/links.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

// Finds many paths of one tree, and reads each folder once.
class FileFinder {
 public:
  FileFinder(const Tree& tree, ChunkStore& store) : tree_(tree), store_(store) {}

  // Null unless there is something that can have several names.
  Result<const Entry*> find(std::string_view path) {
    const Entry* entry = tree_.top();
    for (const std::string_view name : split(path, '/')) {
      if (!is_folder(entry)) return nullptr;
      const auto [listing, is_new] = listings_.try_emplace(entry);
      if (is_new) listing->second = TRY(load_listing(entry, store_));
      entry = find_entry(listing->second, name);
    }
    return entry != nullptr && entry->is_captured() && !is_folder(entry) ? entry : nullptr;
  }

 private:
  const Tree& tree_;
  ChunkStore& store_;
  std::map<const Entry*, Listing> listings_;
};

// By name, a number that stands for its file.
using FileNumbers = std::map<std::string, std::size_t>;

// Each group of theirs keeps the file of one of its names, and so that file's later names.
void regroup(std::set<std::string> relinked, const LinkIndex& theirs, std::size_t unused,
             FileNumbers& files) {
  std::set<std::size_t> claimed;
  while (!relinked.empty()) {
    std::vector names = {std::move(relinked.extract(relinked.begin()).value())};
    for (const std::string& name : theirs.names_of(names.front())) {
      if (relinked.erase(name) > 0) names.push_back(name);
    }
    const auto heir = std::ranges::find_if(names, [&](const std::string& name) {
      return files.contains(name) && !claimed.contains(files.at(name));
    });
    const std::size_t file = heir == names.end() ? unused++ : files.at(*heir);
    claimed.insert(file);
    for (const std::string& name : names) files[name] = file;
  }
}

}  // namespace

LinkMerge::LinkMerge(const Three<const Tree*>& trees)
    : trees_(trees),
      base_(trees.base->hard_links),
      ours_(trees.ours->hard_links),
      theirs_(trees.theirs->hard_links) {}

bool LinkMerge::has_gained_a_name(const std::string& path) const {
  return trees_.base->hard_links &&
         std::ranges::any_of(ours_.names_of(path), [&](const std::string& name) {
           return name != path && !std::ranges::binary_search(base_.names_of(path), name) &&
                  !std::ranges::binary_search(theirs_.names_of(path), name);
         });
}

Result<std::optional<HardLinks>> LinkMerge::links_of(const Tree& merged,
                                                     const MergeRun& run) const {
  if (!trees_.ours->hard_links) return std::nullopt;
  const HardLinks& ours = *trees_.ours->hard_links;
  FileNumbers files;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    for (const std::string& name : ours[i]) files[name] = i;
  }
  FileFinder finder(merged, run.job.store);
  if (trees_.base->hard_links && trees_.theirs->hard_links) {
    std::set<std::string> relinked;
    for (const auto& name : relinked_names(*trees_.base->hard_links, *trees_.theirs->hard_links)) {
      if (run.choice.takes_file(name, false) && TRY(finder.find(name)) != nullptr) {
        relinked.insert(name);
      }
    }
    regroup(std::move(relinked), theirs_, ours.size(), files);
  }
  using Identity = std::tuple<std::size_t, Digest, std::uint32_t, std::uint32_t, std::uint32_t>;
  std::map<Identity, std::vector<std::string>> alike;
  for (const auto& [name, file] : files) {
    if (const Entry* entry = TRY(finder.find(name))) {
      const auto& [mode, owner, group] = entry->permissions;
      alike[{file, entry->state, mode, owner, group}].push_back(name);
    }
  }
  HardLinks links;
  for (auto& [identity, names] : alike) links.push_back(std::move(names));
  return combined(std::move(links), {});
}

}  // namespace agents::tree
