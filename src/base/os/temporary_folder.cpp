#include "base/os/temporary_folder.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <ctime>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/os/paths.hpp"

namespace agents {
namespace {

constexpr std::string_view kPrefix = "agents-scratch-";
// A younger folder may be between its creation and its lock.
constexpr std::time_t kGraceSeconds = 60;

Result<void> remove_if_abandoned(const File& parent, const std::string& name) {
  const File folder = TRY(parent.open_child(name, O_RDONLY | O_DIRECTORY));
  const Stat status = TRY(folder.status());
  const bool abandoned = status.st_uid == ::geteuid() &&
                         status.st_mtime < std::time(nullptr) - kGraceSeconds &&
                         ::flock(folder.descriptor(), LOCK_EX | LOCK_NB) == 0;
  return abandoned ? remove_recursively(parent, name) : Result<void>();
}

}  // namespace

Result<TemporaryFolder> TemporaryFolder::create(const fs::path& parent) {
  std::error_code ignored;
  const fs::path place = TRY(resolve_links(
      TRY(absolute_path((parent.empty() ? fs::temp_directory_path(ignored) : parent).native()))));
  const File outer = TRY(open_folder(place));
  for (const std::string& name : TRY(outer.list())) {
    if (name.starts_with(kPrefix)) std::ignore = remove_if_abandoned(outer, name);
  }
  const fs::path path = place / (std::string(kPrefix) + random_hex(16));
  if (::mkdir(path.c_str(), S_IRWXU) != 0) return cannot("create", path.native());
  TemporaryFolder folder(path, TRY(open_folder(path)));
  if (::flock(folder.claim_.descriptor(), LOCK_EX) != 0) return cannot("lock", path.native());
  return folder;
}

TemporaryFolder::~TemporaryFolder() {
  if (claim_.descriptor() < 0) return;
  if (const auto parent = File::open(path_.parent_path(), O_PATH | O_DIRECTORY)) {
    std::ignore = remove_recursively(*parent, path_.filename());
  }
}

}  // namespace agents
