#include "base/os/file.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace agents {

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_.swap(other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<File> File::open(const fs::path& path, int flags, mode_t mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return cannot("open", path.native());
  return File(descriptor, path.native());
}

Result<File> File::anonymous(const fs::path& folder) {
  std::error_code ignored;
  const fs::path path =
      (folder.empty() ? fs::temp_directory_path(ignored) : folder) / temporary_name();
  auto file = open(path, O_RDWR | O_CREAT | O_EXCL);
  if (file) ::unlink(path.c_str());
  if (file || file.error().code != ErrorCode::kPermissionDenied) return file;
  // A sandbox may let nothing at all be written.
  const int in_memory = ::memfd_create("agents", MFD_CLOEXEC);
  if (in_memory < 0) return file;
  return File(in_memory, path.native());
}

Result<File> File::open_child(const std::string& child, int flags, mode_t mode) const {
  std::string child_name = name_of(child);
  const int opened = ::openat(descriptor_, child.c_str(), flags | O_CLOEXEC | O_NOFOLLOW, mode);
  if (opened < 0) return cannot("open", child_name);
  return File(opened, std::move(child_name));
}

Result<std::vector<std::string>> File::list() const {
  if (::lseek(descriptor_, 0, SEEK_SET) < 0) return cannot("list", name_);
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 32768> buffer;  // NOLINT(*-member-init): filled by the call.
  while (true) {
    const ssize_t size = ::getdents64(descriptor_, buffer.data(), buffer.size());
    if (size < 0) return cannot("list", name_);
    if (size == 0) break;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      const std::string_view child = static_cast<const char*>(entry->d_name);
      if (child != "." && child != "..") names.emplace_back(child);
      at += entry->d_reclen;
    }
  }
  std::ranges::sort(names);
  return names;
}

Result<std::size_t> File::read_at(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::pread(
        descriptor_, &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done)));
    if (size < 0) return cannot("read", name_);
    if (size == 0) break;
    done += static_cast<std::size_t>(size);
  }
  return done;
}

Result<std::size_t> File::read(std::span<char> buffer) const {
  const ssize_t size = ::read(descriptor_, buffer.data(), buffer.size());
  // Only a pipe or a terminal can be interrupted, and then the user wants the wait to end.
  if (size < 0 && errno == EINTR) return fail(ErrorCode::kCancelled, "cancelled");
  if (size < 0) return cannot("read", name_);
  return static_cast<std::size_t>(size);
}

Result<void> File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (size < 0) return cannot("write", name_);
    bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

Result<void> File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (size < 0) return cannot("write", name_);
    bytes.remove_prefix(static_cast<std::size_t>(size));
    offset += static_cast<std::size_t>(size);
  }
  return {};
}

Result<void> File::resize(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) return cannot("resize", name_);
  return {};
}

Result<void> File::sync() const {
  if (::fsync(descriptor_) != 0) return cannot("sync", name_);
  return {};
}

Result<Stat> File::status() const {
  Stat result{};
  if (::fstat(descriptor_, &result) != 0) return cannot("examine", name_);
  return result;
}

std::string File::name_of(std::string_view child) const {
  std::string path = name_;
  if (!path.ends_with('/')) path += '/';
  return path.append(child);
}

Permissions Permissions::of(const Stat& status) {
  return {.mode = status.st_mode & ALLPERMS, .owner = status.st_uid, .group = status.st_gid};
}

Result<void> Permissions::apply_to(const File& file) const {
  const Permissions present = of(TRY(file.status()));
  std::uint32_t bits = mode;
  // A change of owner clears the set-id bits, so it comes first.
  if ((present.owner != owner || present.group != group) &&
      ::fchown(file.descriptor(), owner, group) != 0) {
    if (present.owner != owner) bits &= ~std::uint32_t{S_ISUID};
    if (::fchown(file.descriptor(), present.owner, group) != 0) bits &= ~std::uint32_t{S_ISGID};
  }
  if (::fchmod(file.descriptor(), bits) != 0) return cannot("set the mode of", file.name());
  return {};
}

StagedFile::StagedFile(const File& folder, File file, std::string temporary_name)
    : folder_(&folder), file_(std::move(file)), temporary_name_(std::move(temporary_name)) {}

StagedFile::StagedFile(StagedFile&& other) noexcept
    : folder_(other.folder_),
      file_(std::move(other.file_)),
      temporary_name_(std::exchange(other.temporary_name_, {})) {}

StagedFile::~StagedFile() {
  if (!temporary_name_.empty()) ::unlinkat(folder_->descriptor(), temporary_name_.c_str(), 0);
}

Result<StagedFile> StagedFile::create(const File& folder, mode_t mode) {
  std::string name = temporary_name();
  auto file = folder.open_child(name, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (!file) {
    file.error().message = "cannot create a file in '" + folder.name() + "'";
    return Failure(file.error());
  }
  return StagedFile(folder, std::move(*file), std::move(name));
}

Result<void> StagedFile::publish(const std::string& name) {
  const int folder = folder_->descriptor();
  const std::string path = folder_->name_of(name);
  if (::renameat(folder, temporary_name_.c_str(), folder, name.c_str()) != 0) {
    return cannot("replace", path);
  }
  temporary_name_.clear();
  return {};
}

Result<void> StagedFile::publish_new(const std::string& name) {
  const int folder = folder_->descriptor();
  const std::string path = folder_->name_of(name);
  if (::renameat2(folder, temporary_name_.c_str(), folder, name.c_str(), RENAME_NOREPLACE) == 0) {
    temporary_name_.clear();
    return {};
  }
  if (errno == EINVAL) return publish(name);  // The file system does not know that flag.
  if (errno != EEXIST) return cannot("create", path);
  return fail(ErrorCode::kAlreadyExists, "another program has just created '" + path + "'", {},
              "try again");
}

Result<void> StagedFile::publish_durably(const std::string& name) {
  TRY(file_.sync());
  TRY(publish(name));
  return folder_->sync();
}

std::string temporary_name() {
  return ".agents-" + random_hex(16) + ".tmp";
}

Result<File> open_folder(const fs::path& path) {
  return File::open(path, O_RDONLY | O_DIRECTORY);
}

Result<std::string> read_file(const fs::path& path) {
  const File file = TRY(File::open(path, O_RDONLY));
  std::string content;
  std::vector<char> buffer(65536);
  while (const std::size_t size = TRY(file.read(buffer))) content.append(buffer.data(), size);
  return content;
}

Result<void> write_private_file(const fs::path& path, std::string_view bytes) {
  const File folder = TRY(open_folder(path.parent_path()));
  StagedFile staged = TRY(StagedFile::create(folder));
  TRY(staged.file().write(bytes));
  return staged.publish_durably(path.filename());
}

}  // namespace agents
