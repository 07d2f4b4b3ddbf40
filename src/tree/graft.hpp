#pragma once

#include <map>
#include <optional>
#include <string>

#include "tree/entry.hpp"

// Changing a captured tree, and not the files.
namespace agents::tree {

// By relative path, what takes the place of an entry; nothing removes it. The graft of a folder
// comes before the grafts inside it.
using Grafts = std::map<std::string, std::optional<Entry>, std::less<>>;

// A missing folder is made like the one above it. A graft below what is no folder is passed over.
// The tree's hard links are the caller's business.
Result<Tree> with_grafts(Tree tree, const Grafts& grafts, ChunkStore& store);

// Puts `entry` in place of the one called `name`, or removes that if there is none.
void set_entry(Listing& listing, const std::string& name, std::optional<Entry> entry);

}  // namespace agents::tree
