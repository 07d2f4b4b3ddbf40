#pragma once

#include <string>

#include "base/os/file.hpp"

// Replacing a file without losing what another program writes to it at that moment.
namespace agents {

// While it lasts, a program that opens the file for writing has to wait. Where there are no leases,
// as for another user's file, it sees nothing.
class WriterWatch {
 public:
  // `file` is open only for reading.
  explicit WriterWatch(File file);

  // Whether a writer had the file open, or has come since.
  [[nodiscard]] bool has_seen_writer() const;
  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
  bool leased_ = false;
  bool was_open_ = false;
};

// Two entries take each other's names, in one step. Sets errno if it fails: to EINVAL if the file
// system cannot do it.
[[nodiscard]] bool swap_entries(const File& folder, const std::string& name,
                                const File& other_folder, const std::string& other_name);

}  // namespace agents
