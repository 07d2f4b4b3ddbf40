#pragma once

#include <string>

#include "base/os/folder.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// One name of a folder, on its way to becoming an entry.
struct Item {
  enum class Status { kDone, kToRead, kDropped };

  Entry entry;
  const Entry* previous = nullptr;
  const Entry* goal = nullptr;  // In a restore.
  Status status = Status::kDone;
  dev_t device = 0;
  nlink_t names = 1;

  void mark_uncaptured(std::string reason) {
    entry = {.name = entry.name, .kind = Entry::Kind::kUncaptured, .text = std::move(reason)};
    status = Status::kDone;
  }
};

// A folder that is being captured.
struct Place {
  Folder& folder;
  const std::string& path;  // Relative to the root.
  bool above_root = false;  // Then its one item is the root itself.

  [[nodiscard]] std::string path_of(std::string_view name) const {
    return above_root ? std::string() : child_path(path, name);
  }
};

}  // namespace agents::tree
