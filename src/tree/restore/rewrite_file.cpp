#include "tree/restore/rewrite_file.hpp"

#include <unistd.h>

#include <array>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"
#include "tree/databases.hpp"
#include "tree/hard_links.hpp"
#include "tree/restore/in_place.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

void set_modified_time(const File& file, std::int64_t nanoseconds) {
  constexpr std::int64_t kPerSecond = 1'000'000'000;
  const std::array<timespec, 2> times = {
      {{.tv_nsec = UTIME_OMIT}, {nanoseconds / kPerSecond, nanoseconds % kPerSecond}}};
  ::futimens(file.descriptor(), times.data());  // Times are no part of the state.
}

Result<File> open_folder_of(const fs::path& root, const fs::path& path) {
  File folder = TRY(File::open(root, kReferenceOnly | O_DIRECTORY | O_NOFOLLOW));
  for (const fs::path& name : path.parent_path()) {
    folder = TRY(folder.open_child(name, kReferenceOnly | O_DIRECTORY));
  }
  return folder;
}

}  // namespace

Failure changed_meanwhile(const File& folder, const std::string& name) {
  return fail(ErrorCode::kConflict, quote(folder.name_of(name)) + " changed during the rollback",
              {}, "stop the program that writes it, or exclude it");
}

Restore* FileRewrite::lock() const {
  const auto found = run_.databases.find(change_.path);
  return found == run_.databases.end() ? nullptr : found->second.get();
}

void FileRewrite::unlock() const {
  if (lock() != nullptr) run_.databases.at(change_.path).reset();
}

Result<bool> FileRewrite::is_being_written() const {
  const Entry& old = *change_.before;
  const std::optional<Stat> status = TRY(examine(folder_, name_));
  if (!status || old.kind == Kind::kSymlink || lock() != nullptr) return false;
  // Another thread may be reading a database under its other name.
  const bool is_open = old.kind == Kind::kDatabase
                           ? status->st_nlink == 1 && is_database_open_for_writing(folder_, name_)
                           : is_open_for_writing(folder_, name_);
  return is_open || !TRY(is_as_captured(&old));
}

Result<void> FileRewrite::remove() {
  const Entry& old = *change_.before;
  if (!change_.after && TRY(is_being_written())) {
    run_.notes.add(
        change_.path,
        "not removed, as another program is writing there; stop it, and repeat the rollback");
    return {};
  }
  if (change_.after || old.kind == Kind::kSymlink) TRY(check_as_captured(&old));
  if (old.kind == Kind::kDatabase) TRY(remove_sidecars(*TRY(engine_of(old)), folder_, name_));
  const std::string path = folder_.name_of(name_);
  if (::unlinkat(folder_.descriptor(), name_.c_str(), 0) != 0 && errno != ENOENT) {
    return cannot("remove", path);
  }
  unlock();
  return {};
}

Result<void> FileRewrite::fill() {
  const Entry& goal = *change_.after;
  if (goal.kind == Kind::kSymlink) return fill_symlink();
  if (present() != nullptr && present()->same_content(goal) &&
      (!goal.holes || goal.holes == present()->holes)) {
    const File file = TRY(folder_.open_child(name_, kReferenceOnly));
    const Stat status = TRY(file.status());
    if (S_ISREG(status.st_mode) &&
        run_.linking.may_change_in_place(change_.path, status.st_nlink)) {
      return set_metadata(file);
    }
  }
  return goal.kind == Kind::kDatabase ? fill_database() : fill_file();
}

Result<void> FileRewrite::link_to(const std::string& source) {
  const std::string source_name = fs::path(source).filename();
  const auto from = open_folder_of(run_.root.path, source);
  const auto theirs = from ? TRY(examine(*from, source_name)) : std::nullopt;
  if (!theirs || !S_ISREG(theirs->st_mode)) return fill();
  const Stat ours = TRY(examine(folder_, name_)).value_or(Stat());
  if (ours.st_ino == theirs->st_ino && ours.st_dev == theirs->st_dev) return {};
  TRY(check_as_captured(present()));
  if (!link_over(*from, source_name, folder_, name_)) return fill();
  if (present() != nullptr && present()->kind == Kind::kDatabase) {
    TRY(remove_sidecars(*TRY(engine_of(*present())), folder_, name_));
  }
  unlock();
  return {};
}

Result<void> FileRewrite::fill_file() {
  if (TRY(fill_in_place())) return {};
  const Entry& goal = *change_.after;
  StagedFile staged = TRY(StagedFile::create(folder_));
  TRY(write_content(staged.file(), goal, holes_for(goal, present()), run_.job));
  TRY(set_metadata(staged.file()));
  // A file that replaces another keeps the present time, so that build tools see the change.
  if (present() == nullptr) set_modified_time(staged.file(), goal.stamp.modified_ns);
  if (sync_) TRY(staged.file().sync());
  if (TRY(fill_in_place())) return {};  // A writer may have come meanwhile.
  TRY(check_as_captured(present()));
  if (present() == nullptr) return staged.publish_new(name_);
  if (is_open_for_writing(folder_, name_)) {
    run_.notes.add(change_.path,
                   "replaced, while another program still has the old file open; restart it");
  }
  return staged.publish(name_);
}

// Where a rename would cut off a writer, or cost the file its owner. False if it has done nothing.
Result<bool> FileRewrite::fill_in_place() {
  const std::optional<Stat> status =
      present() == nullptr ? std::nullopt : TRY(examine(folder_, name_));
  if (!status || status->st_ino != present()->stamp.inode ||
      !run_.linking.may_change_in_place(change_.path, status->st_nlink)) {
    return false;
  }
  const bool is_foreign = ::geteuid() != 0 && ::geteuid() != status->st_uid;
  if (is_foreign && present()->permissions != change_.after->permissions) return false;
  const bool was_written = !TRY(is_as_captured(present()));
  if (!is_foreign && !was_written && !is_open_for_writing(folder_, name_)) return false;
  const auto file = folder_.open_child(name_, O_RDWR | O_NONBLOCK);
  if (!file || TRY(file->status()).st_ino != status->st_ino) return false;
  if (was_written && !TRY(starts_with_content(*file, *present(), run_.job))) {
    return changed_meanwhile(folder_, name_);
  }
  TRY(overwrite_in_place(*file, *present(), *change_.after, run_.job));
  if (!is_foreign) TRY(set_metadata(*file));
  TRY(file->sync());
  return true;
}

Result<void> FileRewrite::fill_symlink() {
  const Entry& goal = *change_.after;
  TRY(check_as_captured(present()));
  TRY(remove_recursively(folder_, name_));
  const std::string path = folder_.name_of(name_);
  if (::symlinkat(goal.text.c_str(), folder_.descriptor(), name_.c_str()) != 0) {
    return cannot("create the link", path);
  }
  std::ignore = ::fchownat(folder_.descriptor(), name_.c_str(), goal.permissions.owner,
                           goal.permissions.group, AT_SYMLINK_NOFOLLOW);
  return {};
}

Result<void> FileRewrite::fill_database() {
  const Entry& goal = *change_.after;
  if (lock() != nullptr) {
    TRY(lock()->apply());
    unlock();
    return change_.same_metadata() ? Result<void>()
                                   : set_metadata(TRY(folder_.open_child(name_, kReferenceOnly)));
  }
  const engines::Engine& engine = *TRY(engine_of(goal));
  if (present() != nullptr) {
    TRY(check_as_captured(present()));
    TRY(remove_sidecars(engine, folder_, name_));
    TRY(remove_recursively(folder_, name_));
  }
  const auto restore = TRY(checkpoints_at(engine, folder_.name_of(name_), run_.root.config)
                               ->begin_restore(manifest_of(goal), unscoped(run_.job)));
  const Manifest found = TRY(restore->capture());
  if (found.condition != Condition::kAbsent || found.size != 0) {
    return changed_meanwhile(folder_, name_);
  }
  TRY(restore->check());
  TRY(restore->apply());
  return set_metadata(TRY(folder_.open_child(name_, kReferenceOnly)));
}

Result<void> FileRewrite::set_metadata(const File& file) const {
  const Entry& goal = *change_.after;
  return apply_metadata(
      file, goal.permissions,
      goal.attributes || present() == nullptr ? goal.attributes : present()->attributes);
}

Result<bool> FileRewrite::is_as_captured(const Entry* captured) const {
  const std::optional<Stat> status = TRY(examine(folder_, name_));
  if (!status || captured == nullptr) return !status;
  if (captured->kind == Kind::kSymlink) return S_ISLNK(status->st_mode);
  if (captured->kind == Kind::kDatabase) {
    if (lock() != nullptr) return true;
    const Manifest earlier = manifest_of(*captured);
    const auto engine =
        checkpoints_at(*TRY(engine_of(*captured)), folder_.name_of(name_), run_.root.config);
    return TRY(engine->capture(&earlier, unscoped(run_.job))).state == earlier.state;
  }
  const Stamp stamp = Stamp::of(*status);
  if (stamp.inode != captured->stamp.inode || stamp.modified_ns != captured->stamp.modified_ns ||
      static_cast<std::uint64_t>(status->st_size) != captured->size) {
    return false;
  }
  // A writer may have set the time back, or have written within one tick of the clock. But the
  // change time alone proves nothing: removing another hard link moves it.
  constexpr std::int64_t kTickNs = 20'000'000;
  if (captured->size == 0 ||
      (stamp == captured->stamp && stamp.changed_ns < run_.scanned_ns - kTickNs)) {
    return true;
  }
  const auto file = folder_.open_child(name_, O_RDONLY | O_NONBLOCK);
  return file ? starts_with_content(*file, *captured, run_.job) : true;
}

Result<void> FileRewrite::check_as_captured(const Entry* captured) const {
  return TRY(is_as_captured(captured)) ? Result<void>() : changed_meanwhile(folder_, name_);
}

}  // namespace agents::tree
