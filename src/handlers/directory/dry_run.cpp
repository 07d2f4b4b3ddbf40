#include "handlers/directory/dry_run.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/os/temporary_folder.hpp"
#include "handlers/captured_tree.hpp"
#include "handlers/directory/file_operations.hpp"
#include "tree/capture/capture.hpp"

namespace agents::handlers {
namespace {

// The topmost path that writing `path` creates or replaces, if this user may do that.
Result<fs::path> first_new_path(fs::path path) {
  while (!TRY(examine(path.parent_path()))) path = path.parent_path();
  const std::string folder = path.parent_path() / "";
  if (::access(folder.c_str(), W_OK | X_OK) != 0) return cannot("write in", folder);
  return path;
}

class CapturedFolder final : public CapturedTree {
 public:
  CapturedFolder(const DirectoryHandler& resource, const HandlerConfig& config, const Job& job)
      : CapturedTree(job), resource_(resource), config_(config) {}

  // The real write, into an empty folder, gives the new file and the new folders above it.
  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    const ConfinedPath target = TRY(resource_.to_write(path));
    const fs::path root = TRY(resource_.location()).path;
    const fs::path first = TRY(first_new_path(target.absolute()));
    const std::optional<Stat> existing = TRY(examine(target.absolute()));
    if (existing) TRY(check_regular(target, *existing));

    const TemporaryFolder folder = TRY(TemporaryFolder::create(config_.scratch));
    const fs::path stand_in = folder.path() / root.filename();
    WriteResult result =
        TRY(write_bytes(TRY(ConfinedPath::resolve(stand_in, target.relative(), Use::kWrite, {})),
                        source, {.scratch = config_.scratch}, context));
    const Manifest written = TRY(tree::capture_tree({stand_in, config_}, {}, job()));
    const std::string top = is_within(root, first) ? "" : first.lexically_relative(root).native();
    auto entry = TRY(tree::entry_at(TRY(tree::load_tree(written, job().store)), top, job().store));
    if (entry && existing) {
      entry->permissions = Permissions::of(*existing);
      entry->attributes.reset();
      entry->holes.reset();
    }
    for (const std::string& name : names_of(top)) TRY(set_entry(name, entry));
    return result;
  }

  Result<DeleteResult> remove(std::string_view path, const Context& /*context*/) override {
    const ConfinedPath target = TRY(resource_.to_remove(path));
    if (!TRY(examine(target.absolute()))) return removal_of(target, false);
    TRY(first_new_path(target.absolute()));
    TRY(set_entry(target.relative(), std::nullopt));
    return removal_of(target, true);
  }

 private:
  const DirectoryHandler& resource_;
  const HandlerConfig& config_;
};

}  // namespace

Result<Manifest> change_captured(const DirectoryHandler& resource, const HandlerConfig& config,
                                 const Manifest& present, const Change& change, const Job& job) {
  return CapturedFolder(resource, config, job).rehearse(present, change);
}

}  // namespace agents::handlers
