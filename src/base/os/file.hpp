#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agents/result.hpp"

namespace agents {

namespace fs = std::filesystem;
using Stat = struct stat;

// Opens a file only to refer to it. That takes no right to read it, and closing it drops no lock.
inline constexpr int kReferenceOnly = O_PATH;

// An open file or folder, and the name by which errors call it.
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  static Result<File> open(const fs::path& path, int flags, mode_t mode = 0600);
  // A file without a name, which vanishes when it is closed. An empty `folder` is the system's.
  static Result<File> anonymous(const fs::path& folder);

  // Opens an entry of this folder. Never follows a symbolic link.
  Result<File> open_child(const std::string& child, int flags, mode_t mode = 0600) const;
  // The names in this folder, sorted by their bytes.
  Result<std::vector<std::string>> list() const;

  // Fills the buffer unless the file ends first, and says how much was read.
  Result<std::size_t> read_at(std::uint64_t offset, std::span<char> buffer) const;
  // Reads what is there from the current position; 0 means the end.
  Result<std::size_t> read(std::span<char> buffer) const;
  Result<void> write(std::string_view bytes) const;
  Result<void> write_at(std::uint64_t offset, std::string_view bytes) const;
  Result<void> resize(std::uint64_t size) const;
  Result<void> sync() const;
  Result<Stat> status() const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string name_of(std::string_view child) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

// Who owns a file and what its permission bits are.
struct Permissions {
  std::uint32_t mode = 0600;
  std::uint32_t owner = 0;
  std::uint32_t group = 0;

  [[nodiscard]] static Permissions of(const Stat& status);
  // The owner is set only where this process may; otherwise set-id bits for it are dropped.
  Result<void> apply_to(const File& file) const;

  bool operator==(const Permissions&) const = default;
};

// A new file that takes its final name in one step, or is removed.
class StagedFile {
 public:
  // `folder` must outlive the object.
  static Result<StagedFile> create(const File& folder, mode_t mode = 0600);
  StagedFile(StagedFile&& other) noexcept;
  StagedFile& operator=(StagedFile&&) = delete;
  ~StagedFile();

  [[nodiscard]] const File& file() const { return file_; }
  // Renames it over `name`. Syncing is up to the caller.
  Result<void> publish(const std::string& name);
  // The same, but fails with kAlreadyExists rather than replace a file.
  Result<void> publish_new(const std::string& name);
  // Syncs it, renames it over `name` and syncs the folder.
  Result<void> publish_durably(const std::string& name);

 private:
  StagedFile(const File& folder, File file, std::string temporary_name);

  const File* folder_;
  File file_;
  std::string temporary_name_;
};

// A name for a file that is about to be renamed.
[[nodiscard]] std::string temporary_name();

Result<File> open_folder(const fs::path& path);
Result<std::string> read_file(const fs::path& path);
// Replaces the file in one durable step, with mode 0600.
Result<void> write_private_file(const fs::path& path, std::string_view bytes);

}  // namespace agents
