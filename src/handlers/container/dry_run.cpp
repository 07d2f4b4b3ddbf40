#include "handlers/container/dry_run.hpp"

#include "base/errors.hpp"
#include "base/os/seekable_input.hpp"
#include "base/text.hpp"
#include "handlers/captured_tree.hpp"
#include "handlers/container/inventory.hpp"

namespace agents::handlers::container {
namespace {

using tree::Entry;

Result<void> check_may_create(const Place& place) {
  if (place.may_create) return {};
  return fail(ErrorCode::kPermissionDenied, "cannot write in the folder of " + quote(place.entry),
              {}, "check that it is a folder, and its permissions");
}

class CapturedContainer final : public CapturedTree {
 public:
  CapturedContainer(const Files& files, const HandlerConfig& config, const Job& job)
      : CapturedTree(job), files_(files), config_(config) {}

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    TRY(check_names_a_file(path));
    const Place place = TRY(files_.to_write(TRY(path_from(path)), context));
    if (place.target == place.entry) TRY(check_may_create(place));
    const SeekableInput content = TRY(SeekableInput::of(source, config_.scratch, context));
    Entry file{.permissions = {.mode = 0644}, .size = content.size()};
    const auto read = [&, offset = std::uint64_t{0}](std::span<char> buffer) mutable {
      return content.read_at(std::exchange(offset, offset + buffer.size()), buffer);
    };
    TRY(store_content(read, file, job()));
    const auto existing = TRY(entry_at(place.target.substr(1)));
    if (existing && place.is_file) {
      file.permissions = existing->permissions;
      file.attributes = existing->attributes;
    }
    for (const std::string& name : names_of(place.target.substr(1))) TRY(put(name, file));
    return written_to(place.target, content.size());
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    TRY(check_names_a_child(path));
    const Place place = TRY(files_.to_remove(TRY(path_from(path)), context));
    if (!place.exists) return removal_of(place.entry, false);
    TRY(check_may_create(place));
    TRY(set_entry(place.entry.substr(1), std::nullopt));
    return removal_of(place.entry, true);
  }

 private:
  // At a relative path, with the folders above it that are missing.
  Result<void> put(const fs::path& path, Entry entry) {
    entry.name = path.filename();
    if (TRY(entry_at(path.parent_path().native()))) {
      return set_entry(path.native(), std::move(entry));
    }
    Entry folder{.kind = Entry::Kind::kDirectory, .permissions = {.mode = 0755}};
    TRY(tree::save_listing({std::move(entry)}, folder, job().store));
    return put(path.parent_path(), std::move(folder));
  }

  const Files& files_;
  const HandlerConfig& config_;
};

}  // namespace

Result<Manifest> change_captured(const Files& files, const HandlerConfig& config,
                                 const Manifest& present, const Change& change, const Job& job) {
  return CapturedContainer(files, config, job).rehearse(present, change);
}

}  // namespace agents::handlers::container
