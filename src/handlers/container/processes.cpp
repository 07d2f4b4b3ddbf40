#include "handlers/container/processes.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::handlers::container {
namespace {

// Each costs a call to the engine.
constexpr std::size_t kMaxViewers = 4;

// From a line of /proc/PID/status, whose last number is the one that file systems go by.
std::uint32_t last_id_in(std::string_view line) {
  return static_cast<std::uint32_t>(parse_integer(line.substr(line.rfind('\t') + 1)).value_or(0));
}

}  // namespace

void FileUse::add(std::string_view listing, const User& viewer) {
  constexpr std::string_view kArrow = " -> ";
  constexpr std::size_t kInodeField = 4;
  User user;
  for (const std::string_view line : split(listing, '\n')) {
    if (line.starts_with("Uid:")) {
      user.id = last_id_in(line);
    } else if (line.starts_with("Gid:")) {
      user.group = last_id_in(line);
      if (viewer == User() || viewer == user) hidden_.insert(user);
    } else if (line.starts_with("l-w") || line.starts_with("lrw")) {
      const std::size_t arrow = line.find(kArrow);
      if (arrow != std::string_view::npos) written_.emplace(line.substr(arrow + kArrow.size()));
    } else if (const std::size_t path = line.find(" /"); path != std::string_view::npos) {
      const std::vector<std::string_view> fields = split(line.substr(0, path), ' ');
      if (fields.size() <= kInodeField || !fields[1].ends_with('s')) continue;
      mapped_.emplace(line.substr(path + 1));
      mapped_inodes_.insert(
          static_cast<std::uint64_t>(parse_integer(fields[kInodeField]).value_or(0)));
    }
  }
}

Result<void> FileUse::complete(const Container& container, const Context& context) {
  if (hidden_.size() > kMaxViewers) return {};
  for (const User& user : std::vector(hidden_.begin(), hidden_.end())) {
    if (user == User()) continue;
    const Reply reply = TRY(container.as(user).run_script(kListFileUse, {}, context));
    if (reply.status != 0) continue;
    hidden_.erase(user);
    add(reply.out, user);
  }
  return {};
}

// The kernel may give a mapping the inode of another layer, or another name of the file.
bool FileUse::may_be_mapped(const std::string& path, const tree::Entry& file) const {
  if (mapped_.contains(path) || mapped_inodes_.contains(file.stamp.inode)) return true;
  return std::ranges::any_of(hidden_, [&](const User& user) {
    return user.id == file.permissions.owner || (file.permissions.mode & (S_IWGRP | S_IWOTH)) != 0;
  });
}

}  // namespace agents::handlers::container
