#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>

#include "base/os/file.hpp"
#include "faults/supervisor.hpp"

namespace agents::test {

// Knows what would be left of a folder after a power loss, by the least that POSIX promises: a
// file holds what it held at its last sync, and a folder the names that it had at its own.
class VolatileDisk {
 public:
  // What the folder holds now counts as durable.
  explicit VolatileDisk(const fs::path& root);

  void observe(const Step& step);

  // Writes what is left to a new folder. `lucky` is asked once for each file and folder, and lets
  // it keep its unsynced changes, as the kernel may.
  void lose_power(const fs::path& image, const std::function<bool()>& lucky);

 private:
  struct Contents {
    std::string bytes;
    std::map<std::string, ino_t> names;
  };

  struct Inode {
    File handle;  // Keeps it readable, and its number from being used again.
    bool is_folder = false;
    Contents durable;
  };

  ino_t track(const fs::path& path);
  Contents present_contents(const Inode& inode);
  void sync_all(ino_t number);
  void write_image(ino_t number, const fs::path& path, const std::function<bool()>& lucky);

  std::map<ino_t, Inode> inodes_;
  ino_t root_;
};

}  // namespace agents::test
