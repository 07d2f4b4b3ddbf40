#include "engines/sqlite/restore/replace_files.hpp"

#include <unistd.h>

#include <list>

#include "base/errors.hpp"
#include "base/os/obstacles.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::size_t kMagicSize = 16;

bool must_keep_its_inode(const Stat& present, const Snapshot& target) {
  const uid_t user = ::geteuid();
  const bool owner_would_change =
      user != 0 && user != present.st_uid && present.st_uid == target.metadata.permissions.owner;
  return target.condition != Condition::kAbsent && (present.st_nlink > 1 || owner_would_change);
}

// A lock of the whole process, so that a connection of our own is no obstacle.
Result<void> keep_others_out(const File& file) {
  struct flock whole{.l_type = F_WRLCK};
  if (::fcntl(file.descriptor(), F_SETLK, &whole) == 0) return {};
  if (errno != EAGAIN && errno != EACCES) return cannot("lock", file.name());
  return fail(ErrorCode::kBusy, "another program has the database open",
              "it would go on to write its old pages into the restored file",
              "close it there, and try again");
}

// Leaves the start blank and gives its bytes. Until they are written, SQLite does not open the
// file.
Result<std::string> write_all_but_magic(const File& file, const store::Blob& image,
                                        const Job& job) {
  std::string magic;
  std::uint64_t offset = 0;
  const auto write = [&](std::string_view bytes) {
    const std::size_t held = std::min(bytes.size(), kMagicSize - magic.size());
    magic += bytes.substr(0, held);
    return file.write_at(std::exchange(offset, offset + bytes.size()) + held, bytes.substr(held));
  };
  TRY(store::stream_blob(image, write, job));
  TRY(file.resize(image.size));
  TRY(file.sync());
  return magic;
}

// SQLite would play a stale journal into the new content, so those go first, and durably.
Result<void> remove_sidecars(const fs::path& path, const File& folder) {
  for (const std::string_view ending : kSidecars) {
    const fs::path sidecar = path.native() + std::string(ending);
    if (::unlink(sidecar.c_str()) != 0 && errno != ENOENT && errno != ENAMETOOLONG) {
      return cannot("remove", sidecar.native());
    }
  }
  return folder.sync();
}

class Replacement {
 public:
  Replacement(const fs::path& path, const File& folder, const Snapshot& target, const Job& job)
      : path_(path), folder_(folder), target_(target), job_(job) {}

  Result<void> run(const std::function<Result<void>()>& before_replacing) {
    const std::optional<Stat> present = TRY(examine(path_));
    if (present && !metadata_.attributes) metadata_.attributes = TRY(present_attributes());
    const bool in_place = present && must_keep_its_inode(*present, target_);
    for (const auto& [ending, blob] : target_.files) {
      if (!in_place || !ending.empty()) TRY(stage(ending, blob));
    }
    if (in_place) return write_over(before_replacing);
    TRY(before_replacing());
    TRY(remove_sidecars(path_, folder_));
    if (target_.condition == Condition::kAbsent && ::unlink(path_.c_str()) != 0 &&
        errno != ENOENT) {
      return cannot("remove", path_.native());
    }
    return publish(present.has_value());
  }

 private:
  Result<std::optional<Attributes>> present_attributes() const {
    return TRY(FileMetadata::read(path_)).value_or(FileMetadata()).attributes;
  }

  Result<void> stage(const std::string& ending, const store::Blob& blob) {
    StagedFile staged = TRY(StagedFile::create(folder_));
    TRY(store::stream_blob(blob, std::bind_front(&File::write, &staged.file()), job_));
    if (target_.condition != Condition::kAbsent) TRY(metadata_.apply_to(staged.file()));
    TRY(staged.file().sync());
    staged_.emplace_back(path_.filename().native() + ending, std::move(staged));
    return {};
  }

  Result<void> publish(bool replace) {
    for (auto& [name, file] : staged_) TRY(replace ? file.publish(name) : file.publish_new(name));
    return folder_.sync();
  }

  Result<void> write_over(const std::function<Result<void>()>& before_replacing) {
    const File file = TRY(File::open(path_, O_RDWR | O_NOFOLLOW));
    TRY(keep_others_out(file));
    TRY(before_replacing());
    TRY(keep_others_out(file));  // That may have closed the file, and so dropped the lock.
    TRY(metadata_.apply_to(file));
    TRY(file.write_at(0, std::string(kMagicSize, '\0')));
    TRY(file.sync());
    TRY(remove_sidecars(path_, folder_));
    const Context unstoppable;
    const std::string magic =
        TRY(write_all_but_magic(file, target_.image(), {job_.store, job_.scope, unstoppable}));
    TRY(publish(true));
    TRY(file.write_at(0, magic));
    return file.sync();
  }

  const fs::path& path_;
  const File& folder_;
  const Snapshot& target_;
  const Job& job_;
  FileMetadata metadata_ = target_.metadata;
  std::list<std::pair<std::string, StagedFile>> staged_;  // With their final names.
};

}  // namespace

Result<void> replace_files(const fs::path& path, const Snapshot& target, const Job& job,
                           const std::function<Result<void>()>& before_replacing) {
  TRY(make_folders(path.parent_path()));
  const File folder = TRY(open_folder(path.parent_path()));
  return Replacement(path, folder, target, job).run(before_replacing);
}

Result<void> check_replaceable(const fs::path& path, const Snapshot& target) {
  const std::optional<Stat> present = TRY(examine(path));
  if (present && must_keep_its_inode(*present, target)) {
    return keep_others_out(TRY(File::open(path, O_RDWR | O_NOFOLLOW)));
  }
  if (is_irremovable(path)) return os_failure(EPERM, "cannot replace " + quote(path.native()));
  return {};
}

}  // namespace agents::engines::sqlite
