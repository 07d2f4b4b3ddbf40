#include "tree/capture/walk.hpp"

#include <unistd.h>

#include <climits>

#include "base/errors.hpp"
#include "base/os/folder.hpp"
#include "base/os/paths.hpp"
#include "tree/entry.hpp"

namespace agents::tree {
namespace {

Result<void> walk_folder(Folder& folder, const std::string& path, const Visitor& visit) {
  std::vector<std::string> inner;
  for (std::string& name : folder.file().list().value_or(std::vector<std::string>())) {
    const std::optional<Stat> status = examine(folder.file(), name).value_or(std::nullopt);
    if (!status || !TRY(visit({folder.file(), name, child_path(path, name), *status}))) continue;
    if (S_ISDIR(status->st_mode) && folder.depth() < kMaxDepth) inner.push_back(std::move(name));
  }
  return folder.for_each(inner.size(), [&](std::size_t i) -> Result<void> {
    bool opened = false;
    const auto entered = folder.enter(inner[i], [&](Folder& below) {
      opened = true;
      return walk_folder(below, child_path(path, inner[i]), visit);
    });
    if (opened && !entered) return Failure(entered.error());
    return {};
  });
}

}  // namespace

Result<std::string> read_link(const File& folder, const std::string& name) {
  std::string target(PATH_MAX, '\0');
  const ssize_t size =
      ::readlinkat(folder.descriptor(), name.c_str(), target.data(), target.size());
  if (size < 0) return cannot("read the link", name);
  return target.substr(0, static_cast<std::size_t>(size));
}

Result<void> walk(File folder, const std::string& path, const Visitor& visit) {
  Folder top(std::move(folder));
  return walk_folder(top, path, visit);
}

}  // namespace agents::tree
