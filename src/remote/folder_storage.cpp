#include <unistd.h>

#include <ctime>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "remote/storage.hpp"

namespace agents::remote {
namespace {

// What a killed put has left. Should its writer be alive after all, the rename fails.
bool is_abandoned(std::string_view file, const Stat& status) {
  constexpr std::time_t kDay = 86400;
  return file.starts_with(".agents-") && file.ends_with(".tmp") &&
         status.st_mtime + kDay < std::time(nullptr);
}

// NFS says so of an open file that another machine has removed.
bool is_gone(const fs::path& path) {
  const auto status = examine(path);
  return status && !*status;
}

class FolderStorage final : public Storage {
 public:
  explicit FolderStorage(fs::path root) : root_(std::move(root)) {}

  std::string location() const override { return root_; }

  Result<Listing> list(std::string_view folder, const Context& context) override {
    TRY(context.check());
    Listing listing;
    const auto opened = open_folder(root_ / folder);
    if (!opened && opened.error().code == ErrorCode::kNotFound) return listing;
    if (!opened) return Failure(opened.error());
    for (const std::string& file : TRY(opened->list())) {
      const std::optional<Stat> status = TRY(examine(*opened, file));
      if (!status || !S_ISREG(status->st_mode)) continue;
      if (is_abandoned(file, *status)) {
        ::unlinkat(opened->descriptor(), file.c_str(), 0);
      } else {
        listing[std::string(folder) + file] = static_cast<std::uint64_t>(status->st_size);
      }
    }
    return listing;
  }

  Result<std::optional<std::string>> get(const std::string& name, std::uint64_t offset,
                                         std::size_t size, const Context& context) override {
    TRY(context.check());
    std::string bytes(size, '\0');
    const auto read = File::open(root_ / name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
                          .and_then([&](const File& file) { return file.read_at(offset, bytes); });
    if (!read && is_gone(root_ / name)) return std::nullopt;
    bytes.resize(TRY(read));
    return bytes;
  }

  Result<void> put(const std::string& name, std::string_view bytes,
                   const Context& context) override {
    TRY(context.check());
    const fs::path path = root_ / name;
    TRY(make_folders(path.parent_path()));
    const File folder = TRY(open_folder(path.parent_path()));
    // The umask decides who else may use the remote.
    StagedFile staged = TRY(StagedFile::create(folder, 0666));
    TRY(staged.file().write(bytes));
    return staged.publish_durably(path.filename());
  }

  Result<void> remove(const std::string& name, const Context& context) override {
    TRY(context.check());
    const fs::path path = root_ / name;
    if (::unlink(path.c_str()) != 0) {
      return errno == ENOENT ? Result<void>() : cannot("remove", path.native());
    }
    return TRY(open_folder(path.parent_path())).sync();
  }

 private:
  fs::path root_;
};

}  // namespace

std::unique_ptr<Storage> folder_storage(std::filesystem::path root) {
  return std::make_unique<FolderStorage>(std::move(root));
}

}  // namespace agents::remote
