#include "handlers/directory/confined_path.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/databases.hpp"

namespace agents::handlers {

Result<void> check_guards(const fs::path& path, std::string_view typed, Use use,
                          const std::vector<GuardedPath>& guarded) {
  for (const GuardedPath& guard : guarded) {
    if (use == Use::kRead && guard.readable) continue;
    const bool touches = is_within(path, guard.path) ||
                         tree::owner_of_sidecar(path.native()) == guard.path.native() ||
                         (use == Use::kRemove && is_within(guard.path, path));
    if (!touches) continue;
    return fail(guard.readable ? ErrorCode::kReadOnly : ErrorCode::kPermissionDenied,
                quote(typed) + " would touch " + guard.owner, {}, "choose another path");
  }
  return {};
}

Result<ConfinedPath> ConfinedPath::resolve(const fs::path& root, std::string_view typed, Use use,
                                           const std::vector<GuardedPath>& guarded) {
  if (contains(typed, '\0')) {
    return fail(ErrorCode::kInvalidArgument, "a path cannot hold a NUL byte");
  }
  fs::path path = root / (typed == "/" ? "" : typed);
  if (!path.has_filename()) path = path.parent_path();
  const bool keep_last = use == Use::kRemove && path.filename() != "." && path.filename() != "..";
  path = keep_last ? TRY(resolve_links(path.parent_path())) / path.filename()
                   : TRY(resolve_links(path));
  if (!is_within(path, root)) {
    return fail(ErrorCode::kPermissionDenied, quote(typed) + " leads out of the resource", {},
                "give a path inside it, relative to its root");
  }
  TRY(check_guards(path, typed, use, guarded));
  return ConfinedPath(root, std::move(path));
}

std::string ConfinedPath::relative() const {
  return absolute_ == root_ ? "" : absolute_.lexically_relative(root_).native();
}

Result<File> ConfinedPath::open_parent(bool create_missing) const {
  const fs::path start = absolute_ == root_ ? root_.parent_path() : root_;
  if (create_missing) TRY(make_folders(start));
  File folder = TRY(open_folder(start));
  for (const fs::path& name : fs::path(relative()).parent_path()) {
    if (create_missing && !TRY(examine(folder, name))) {
      if (::mkdirat(folder.descriptor(), name.c_str(), 0777) != 0) {
        return cannot("create", name.native());
      }
      TRY(folder.sync());
    }
    folder = TRY(folder.open_child(name, O_RDONLY | O_DIRECTORY));
  }
  return folder;
}

}  // namespace agents::handlers
