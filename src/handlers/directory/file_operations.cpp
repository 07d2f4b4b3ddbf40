#include "handlers/directory/file_operations.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/conditional_source.hpp"
#include "handlers/directory/replacement.hpp"
#include "tree/capture/walk.hpp"
#include "tree/databases.hpp"
#include "tree/filter.hpp"
#include "tree/hard_links.hpp"
#include "tree/holes.hpp"

namespace agents::handlers {
namespace {

constexpr std::size_t kBufferSize = std::size_t{256} << 10U;

std::string shown(const ConfinedPath& path) {
  return quote(path.relative().empty() ? path.name() : path.relative());
}

Failure not_captured(const std::string& path) {
  return fail(ErrorCode::kConflict, quote(path) + " is left out of checkpoints",
              "changing it could not be undone",
              on_command_line("to go ahead anyway, add --no-checkpoint"));
}

// A small file may lie in its inode, and then has no block either.
bool is_sparse(const Stat& status) {
  return tree::may_have_holes(status) && status.st_size >= status.st_blksize;
}

Result<bool> check_one_captured(const tree::Visited& entry, const tree::Filter& filter) {
  const mode_t mode = entry.status.st_mode;
  const bool readable =
      (S_ISDIR(mode) || S_ISREG(mode)) && ::faccessat(entry.folder.descriptor(), entry.name.c_str(),
                                                      S_ISDIR(mode) ? R_OK | X_OK : R_OK, 0) == 0;
  const bool too_deep = S_ISDIR(mode) && static_cast<std::size_t>(std::ranges::count(
                                             entry.path, '/')) >= tree::kMaxDepth;
  if (filter.leaves_out(entry.path, S_ISDIR(mode)) || (!readable && !S_ISLNK(mode)) || too_deep) {
    return not_captured(entry.path);
  }
  return true;
}

// Gives the new file at `path` the names that the `old` one still has. Says how many there were.
std::uint64_t move_hard_links(const ConfinedPath& path, const File& folder, const Stat& old,
                              const HandlerConfig& config) {
  Scope scope{.excludes = {config.excludes}};
  for (const GuardedPath& guard : config.guarded) {
    scope.left_out.push_back(guard.path.lexically_relative(path.root()));
  }
  const tree::Filter filter(scope);
  auto root = open_folder(path.root());
  if (!root) return 0;
  std::atomic<std::uint64_t> moved = 0;
  std::ignore = tree::walk(std::move(*root), "", [&](const tree::Visited& entry) {
    if (filter.leaves_out(entry.path, S_ISDIR(entry.status.st_mode))) return false;
    if (entry.status.st_ino != old.st_ino || entry.status.st_dev != old.st_dev) return true;
    if (const auto* engine = tree::engine_of_file(entry.folder, entry.name)) {
      std::ignore = tree::remove_sidecars(*engine, entry.folder, entry.name);
    }
    if (tree::link_over(folder, path.name(), entry.folder, entry.name) && entry.folder.sync()) {
      ++moved;
    }
    return true;
  });
  return moved;
}

Result<void> publish_if(const ConditionalSource& condition, Replacement& staged, const File& folder,
                        const std::string& name, const fs::path& scratch) {
  TRY(staged.file().sync());  // Before writers have to wait.
  const WriterWatch watched(TRY(folder.open_child(name, O_RDONLY | O_NONBLOCK)));
  if (TRY(condition.is_current()) && TRY(staged.publish_over(watched, name, scratch))) return {};
  return condition.give_way();
}

}  // namespace

Result<void> check_regular(const ConfinedPath& path, const Stat& status) {
  if (S_ISREG(status.st_mode)) return {};
  const bool folder = S_ISDIR(status.st_mode);
  return fail(ErrorCode::kInvalidArgument,
              shown(path) + (folder ? " is a folder" : " is not a regular file"), {},
              "name a file" + see(Action::kList));
}

Result<void> read_bytes(const ConfinedPath& path, const ByteSink& sink, const Context& context) {
  const File folder = TRY(path.open_parent());
  const std::optional<Stat> status = TRY(examine(folder, path.name()));
  if (!status) {
    return fail(ErrorCode::kNotFound, shown(path) + " does not exist", {},
                respell(path.name(), TRY(folder.list()), see(Action::kList)));
  }
  TRY(check_regular(path, *status));
  if (const auto* engine = tree::engine_of_file(folder, path.name())) {
    return engine->file_format()->read(path.absolute(), sink);
  }
  const File file = TRY(folder.open_child(path.name(), O_RDONLY | O_NONBLOCK));
  std::vector<char> buffer(kBufferSize);
  while (const std::size_t size = TRY(file.read(buffer))) {
    TRY(context.check());
    TRY(sink({buffer.data(), size}));
  }
  return {};
}

Result<WriteResult> write_bytes(const ConfinedPath& path, const ByteSource& source,
                                const HandlerConfig& config, const Context& context) {
  const File folder = TRY(path.open_parent(true));
  const std::optional<Stat> existing = TRY(examine(folder, path.name()));
  if (existing) TRY(check_regular(path, *existing));
  Replacement staged = TRY(Replacement::create(folder, existing ? 0600 : 0666));
  const tree::Holes holes =
      existing && is_sparse(*existing) ? tree::holes_anywhere() : tree::Holes();
  WriteResult result;
  std::vector<char> buffer(kBufferSize);
  while (const std::size_t size = TRY(source(buffer))) {
    TRY(context.check());
    TRY(tree::write_sparsely(staged.file(), result.bytes_written, {buffer.data(), size}, holes));
    result.bytes_written += size;
  }
  if (!holes.empty()) TRY(staged.file().resize(result.bytes_written));
  // While it is open, no other file can get its inode's number.
  const File old = existing ? TRY(folder.open_child(path.name(), kReferenceOnly)) : File();
  if (existing) {
    TRY(apply_metadata(staged.file(), Permissions::of(*existing), TRY(read_attributes(old))));
  }
  if (const auto* engine = tree::engine_of_file(folder, path.name())) {
    TRY(tree::remove_sidecars(*engine, folder, path.name()));
  }
  const auto* condition = existing ? source.target<ConditionalSource>() : nullptr;
  TRY(condition != nullptr ? publish_if(*condition, staged, folder, path.name(), config.scratch)
                           : staged.publish(path.name(), config.scratch));
  result.message =
      fmt::format("wrote {} to {}", count_of(result.bytes_written, "byte"), shown(path));
  if (existing && existing->st_nlink > 1) {
    const std::uint64_t left =
        existing->st_nlink - 1 -
        std::min<std::uint64_t>(existing->st_nlink - 1,
                                move_hard_links(path, folder, *existing, config));
    if (left > 0) {
      result.message += "; the old content stays under " + count_of(left, "other hard link");
    }
  }
  return result;
}

Result<DeleteResult> remove_path(const ConfinedPath& path) {
  if (!TRY(examine(path.absolute()))) return removal_of(path, false);
  const File folder = TRY(path.open_parent());
  if (const auto* engine = tree::engine_of_file(folder, path.name())) {
    TRY(tree::remove_sidecars(*engine, folder, path.name()));
  }
  TRY(remove_recursively(folder, path.name()));
  TRY(folder.sync());
  return removal_of(path, true);
}

DeleteResult removal_of(const ConfinedPath& path, bool existed) {
  return {existed ? "deleted " + shown(path) : shown(path) + " does not exist", existed};
}

Result<void> check_captured(const ConfinedPath& path, const Scope& scope) {
  const std::string relative = path.relative();
  if (relative.empty() || !TRY(examine(path.absolute()))) return {};
  const tree::Filter filter(scope);
  for (auto slash = relative.find('/'); slash != std::string::npos;
       slash = relative.find('/', slash + 1)) {
    if (filter.leaves_out(relative.substr(0, slash), true)) return not_captured(relative);
  }
  const File folder = TRY(path.open_parent());
  const std::optional<Stat> status = TRY(examine(folder, path.name()));
  if (!status) return {};
  const auto check = [&](const tree::Visited& entry) { return check_one_captured(entry, filter); };
  TRY(check({folder, path.name(), relative, *status}));
  if (!S_ISDIR(status->st_mode)) return {};
  return tree::walk(TRY(folder.open_child(path.name(), O_RDONLY | O_DIRECTORY)), relative, check);
}

}  // namespace agents::handlers
