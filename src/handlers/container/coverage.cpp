#include "handlers/container/coverage.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "handlers/container/files.hpp"

namespace agents::handlers::container {

using Kind = tree::Entry::Kind;

std::optional<Coverage::Gap> Coverage::gap_at(const Sighting& sighting) const {
  const std::string& path = sighting.path;
  const bool is_folder = sighting.entry.kind == Kind::kDirectory;
  if (mounts_.is_provided(path)) return Gap{kProvided, true};
  if (filter_.leaves_out(std::string_view(path).substr(1), is_folder)) {
    return Gap{"it is excluded", true};
  }
  for (const GuardedPath& guard : mounts_.guarded()) {
    if (guard.path.native() == path) return Gap{"it is " + guard.owner};
  }
  if (is_folder && path.size() >= kMaxFolderPath) return Gap{kPathTooLong};
  if (!sighting.on_other_device && !mounts_.points().contains(path)) return std::nullopt;
  if (!is_folder) {
    return Gap{.why = "it is a mounted file",
               .fix = "add the file on the host as a resource of its own"};
  }
  if (std::ranges::count(volumes_, path) > 0) return std::nullopt;
  return Gap{.why = "it is a mount that --volumes does not list",
             .fix = "list it in --volumes, or leave it out with --exclude"};
}

Result<void> Coverage::check(const std::string& path, const std::vector<Sighting>& inside) const {
  for (fs::path above = fs::path(path).parent_path(); above != "/"; above = above.parent_path()) {
    if (const auto gap = gap_at({above, {.kind = Kind::kDirectory}})) {
      return not_covered(above, gap->why);
    }
  }
  for (const Sighting& each : inside) {
    if (!is_within(each.path, path)) continue;
    // A folder that holds one of the engine's files is never deleted.
    if (each.path != path && mounts_.is_provided(each.path)) continue;
    if (const auto gap = gap_at(each)) return not_covered(each.path, gap->why);
    if (!each.entry.is_captured()) return not_covered(each.path, "it is " + each.entry.text);
  }
  return {};
}

}  // namespace agents::handlers::container
