#include "base/os/paths.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/os/folder.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's own limit.

Failure cannot_resolve(const fs::path& path, int error_number) {
  return os_failure(error_number, "cannot resolve " + quote(path.native()));
}

Result<void> remove_entry(Folder& folder, const std::string& name) {
  const std::optional<Stat> status = TRY(examine(folder.file(), name));
  if (!status) return {};
  const bool is_folder = S_ISDIR(status->st_mode);
  if (is_folder) {
    if ((status->st_mode & S_IRWXU) != S_IRWXU) {  // If this is refused, the removal says so.
      ::fchmodat(folder.file().descriptor(), name.c_str(), status->st_mode | S_IRWXU,
                 AT_SYMLINK_NOFOLLOW);
    }
    TRY(folder.enter(name, [](Folder& inner) -> Result<void> {
      for (const std::string& child : TRY(inner.file().list())) TRY(remove_entry(inner, child));
      return {};
    }));
  }
  const std::string path = folder.file().name_of(name);
  if (::unlinkat(folder.file().descriptor(), name.c_str(), is_folder ? AT_REMOVEDIR : 0) != 0) {
    return cannot("remove", path);
  }
  return {};
}

}  // namespace

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): never set here.
  if (value == nullptr) return std::nullopt;
  return value;
}

Result<fs::path> absolute_path(std::string_view typed) {
  if (typed.empty() || contains(typed, '\0')) {
    return fail(ErrorCode::kInvalidArgument, "a path cannot be empty or hold a NUL byte");
  }
  std::string text(typed);
  if (text == "~" || text.starts_with("~/")) {
    text.replace(0, 1, environment_variable("HOME").value_or("~"));
  }
  std::error_code error;
  const fs::path absolute = fs::absolute(text, error);
  if (error) return cannot_resolve(text, error.value());
  fs::path path;
  for (const fs::path& part : absolute) {
    if (part == "..") {
      path = TRY(resolve_links(path)).parent_path();  // The parent of a link is its target's.
    } else if (!part.empty() && part != ".") {
      path /= part;
    }
  }
  return path;
}

Result<fs::path> resolve_links(const fs::path& path) {
  fs::path current = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code error;
    current = fs::weakly_canonical(current, error);
    if (error) return cannot_resolve(path, error.value());
    if (!current.has_filename()) current = current.parent_path();

    // weakly_canonical() stops at a link whose target is missing.
    fs::path link = current;
    while (link.has_relative_path() && !fs::is_symlink(link, error)) link = link.parent_path();
    if (!link.has_relative_path()) return current;
    const fs::path target = fs::read_symlink(link, error);
    if (error) return cannot_resolve(path, error.value());
    current = link.parent_path() / target / current.lexically_relative(link);
  }
  return cannot_resolve(path, ELOOP);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Result<std::optional<Stat>> examine(const fs::path& path) {
  Stat status{};
  if (::lstat(path.c_str(), &status) == 0) return status;
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  return cannot("examine", path.native());
}

Result<std::optional<Stat>> examine(const File& folder, const std::string& child) {
  Stat status{};
  if (::fstatat(folder.descriptor(), child.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
    return status;
  }
  const int error_number = errno;
  if (error_number == ENOENT) return std::nullopt;
  return os_failure(error_number, "cannot examine " + quote(folder.name_of(child)));
}

Result<void> make_folders(const fs::path& path, mode_t mode) {
  if (TRY(examine(path))) return {};
  TRY(make_folders(path.parent_path()));
  if (::mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return cannot("create", path.native());
  return TRY(open_folder(path.parent_path())).sync();
}

Result<void> remove_recursively(const File& folder, const std::string& child) {
  Folder top(File(::fcntl(folder.descriptor(), F_DUPFD_CLOEXEC, 0), folder.name()));
  return remove_entry(top, child);
}

}  // namespace agents
