#pragma once

#include <string>
#include <vector>

#include "handlers/container/site.hpp"
#include "handlers/container/tar.hpp"

namespace agents::handlers::container {

// Something to make at an absolute path, in place of a file or link that is there.
struct Item {
  TarMember member;                      // A hard link's target is absolute too.
  const tree::Entry* content = nullptr;  // Of a file.
};

struct Removal {
  std::string path;
  bool is_folder = false;  // It is empty once the others are gone.
  User keeper;             // Who owns the folder around it.
};

// Changes files in a container, each by the means that reaches it.
class Editor {
 public:
  // The arguments outlive it.
  Editor(const Site& site, const Job& job) : site_(site), job_(job) {}

  // A folder must come before what is in it.
  Result<void> put(const std::vector<Item>& items) const;
  // Tries all, and gives the first failure. Outside the volumes, the container must be running.
  Result<void> remove(const std::vector<Removal>& removals) const;
  // Runs `command` on the paths, whose owner is `user`. They lie all in volumes, or the container
  // is running.
  Result<void> run(const Words& command, const Words& paths, const User& user) const;

  // Whether a command on that path works though the container is stopped.
  [[nodiscard]] bool reaches_from_outside(const std::string& path) const {
    return !site_.inspection.is_running() && !site_.inspection.maps_users &&
           site_.mounts.point_of(path) != "/";
  }

 private:
  bool takes_own_tar(const TarMember& member) const;
  Streams archive_of(std::span<const Item> items, const std::string& base) const;

  const Site& site_;
  const Job& job_;
};

}  // namespace agents::handlers::container
