#include "project/file/inside.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"

namespace agents::project {

Result<std::string> read_inside(const fs::path& root, const fs::path& relative) {
  const std::string headline = "cannot read " + quote(relative.native());
  const fs::path file = TRY(resolve_links(root / relative));
  if (!is_within(file, root)) {
    return fail(ErrorCode::kPermissionDenied, headline, "it leads out of the project",
                "keep the file itself in the project");
  }
  const std::optional<Stat> status = TRY(examine(file));
  if (!status) return fail(ErrorCode::kNotFound, headline, "it does not exist", "create it");
  if (!S_ISREG(status->st_mode)) {
    return fail(ErrorCode::kInvalidArgument, headline, "it is not a regular file");
  }
  return read_small_file(file);
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace agents::project
