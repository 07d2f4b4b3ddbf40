#include "catalog/home.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/file_lock.hpp"
#include "base/os/paths.hpp"
#include "base/read_only_state.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "catalog/ledger.hpp"
#include "catalog/reserve.hpp"

namespace agents::catalog {
namespace {

constexpr std::string_view kFormatPrefix = "agents state format ";

Result<fs::path> default_path() {
  const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
  if (const std::string path = variable("AGENTS_HOME"); !path.empty()) return absolute_path(path);
  if (const fs::path data = variable("XDG_DATA_HOME"); data.is_absolute()) return data / "agents";
  if (const fs::path user = variable("HOME"); user.is_absolute()) {
    return user / ".local/share/agents";
  }
  return fail(ErrorCode::kInvalidArgument, "there is no place for the state folder",
              "none of AGENTS_HOME, XDG_DATA_HOME and HOME is set", "set AGENTS_HOME");
}

// access() does not know of Landlock, and only opening a file does.
bool is_closed_to_writing(const fs::path& folder, const fs::path& file_in_it) {
  if (::access(folder.c_str(), W_OK) != 0) return is_write_denied(errno);
  const int descriptor = ::open(file_in_it.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return is_write_denied(errno);
  ::close(descriptor);
  return false;
}

Error cannot_create(Error error, const fs::path& root) {
  if (error.code == ErrorCode::kPermissionDenied) {
    error.code = ErrorCode::kReadOnly;
    advise(error,
           "run this outside the sandbox, or set AGENTS_HOME to a folder that you can write");
  }
  return retitled(std::move(error), "cannot create the state folder " + quote(root.native()));
}

}  // namespace

Result<Home> Home::open(const fs::path& path, bool mend_format) {
  Home home(TRY(resolve_links(TRY(path.empty() ? default_path() : absolute_path(path.native())))));
  if (!TRY(examine(home.format_file()))) {
    if (auto made = home.initialize(); !made) {
      return Failure(cannot_create(std::move(made.error()), home.root()));
    }
  }
  if (mend_format && !home.read_format() &&
      TRY(TRY(Ledger::open(home.ledger(), true)).has_our_format())) {
    TRY(home.write_format());
  }
  const std::int64_t format = TRY(home.read_format());
  home.read_only_ = is_closed_to_writing(home.root(), home.format_file());
  if (home.read_only_) return home;
  // The catalog and the index upgrade themselves; this keeps older releases out. On a full disk
  // it waits for a later command, so that the folder can still be read.
  if (format < kFormat) std::ignore = home.write_format();
  for (const fs::path& folder :
       {home.secrets(), home.sandboxes(), home.scratch(), home.lock("any").parent_path()}) {
    TRY(make_folders(folder, 0700));
  }
  Reserve::replenish(home.reserve());
  return home;
}

fs::path Home::scratch() const {
  if (!read_only_) return root_ / "scratch";
  std::error_code unusable;
  const fs::path folder = fs::temp_directory_path(unusable);
  return unusable ? "/tmp" : folder;
}

Result<void> Home::require_writable() const {
  return read_only_ ? read_only_state() : Result<void>();
}

bool Home::owns(const fs::path& path) const {
  const std::array parts = {format_file(),
                            catalog(),
                            ledger(),
                            store(),
                            secrets(),
                            sandboxes(),
                            root_ / "scratch",
                            upkeep(),
                            remotes(),
                            reserve(),
                            lock("any").parent_path()};
  return path == root_ ||
         std::ranges::any_of(parts, [&](const fs::path& part) { return is_within(path, part); });
}

Result<void> Home::initialize() const {
  TRY(make_folders(root_, 0700));
  if (::chmod(root_.c_str(), 0700) != 0) return cannot("set the mode of", root_.native());
  const fs::path lock_path = lock("initialize");
  TRY(make_folders(lock_path.parent_path(), 0700));
  const FileLock turn =
      TRY(FileLock::acquire(lock_path, FileLock::Mode::kExclusive, "the state folder", {}));
  if (TRY(examine(format_file()))) return {};
  // A new catalog without a ledger to fill it would make gc take every pack for garbage.
  if (TRY(examine(store() / "packs")) && !TRY(examine(ledger()))) return write_format();
  TRY(Catalog::create(catalog()));
  return write_format();
}

Result<void> Home::write_format() const {
  return write_private_file(format_file(), fmt::format("{}{}\n", kFormatPrefix, kFormat));
}

Result<std::int64_t> Home::read_format() const {
  const std::string text = TRY(read_file(format_file()));
  const auto format = text.starts_with(kFormatPrefix)
                          ? parse_integer(trim(text.substr(kFormatPrefix.size())))
                          : std::nullopt;
  if (format && *format >= 1 && *format <= kFormat) return *format;
  const std::string headline = "cannot use the state folder " + quote(root_.native());
  if (!format || *format < kFormat) {
    return fail(ErrorCode::kDamaged, headline, "its FORMAT file is not one that agents wrote",
                "if it is the right folder, " + std::string(kRepairHint));
  }
  return fail(ErrorCode::kUnsupported, headline,
              fmt::format("a newer release wrote it: it has format {}, and this one knows {}",
                          *format, kFormat),
              "upgrade agents; if no newer one has used it, " + std::string(kRepairHint));
}

}  // namespace agents::catalog
