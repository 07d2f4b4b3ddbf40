#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/os/file_system.hpp"
#include "handlers/container/container.hpp"
#include "tree/entry.hpp"

namespace agents::handlers::container {

// A piece of script that prints what FileUse::add takes, and no NUL.
inline constexpr std::string_view kListFileUse = R"(
for process in /proc/[0-9]*; do cat "$process/maps" || cat "$process/status"; done 2>/dev/null
ls -l /proc/[0-9]*/fd 2>/dev/null || :)";

// What a container's processes do with its files.
class FileUse {
 public:
  // `viewer` has run the script.
  void add(std::string_view listing, const User& viewer);
  // Root may not look into other users' processes, so those users are asked.
  Result<void> complete(const Container& container, const Context& context);

  [[nodiscard]] bool is_open_for_writing(const std::string& path) const {
    return written_.contains(path);
  }
  // Whether a write through a shared mapping may change the file and leave its times.
  [[nodiscard]] bool may_be_mapped(const std::string& path, const tree::Entry& file) const;

 private:
  std::set<std::string> written_;
  std::set<std::string> mapped_;
  std::set<std::uint64_t> mapped_inodes_;
  std::set<User> hidden_;  // Those with a process that could not be looked into.
};

}  // namespace agents::handlers::container
