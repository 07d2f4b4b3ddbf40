#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agents/checkpointable.hpp"
#include "base/os/attributes.hpp"
#include "base/os/file.hpp"

// A captured tree. Each folder is a node, so equal folders are stored and compared once.
namespace agents::tree {

// A file up to this size is one chunk; a larger one is a blob.
inline constexpr std::size_t kFileChunkSize = std::size_t{128} << 10U;

// Folders that lie deeper are not captured. The paths in a tree grow with the square of its depth.
inline constexpr std::size_t kMaxDepth = 5000;

// Why a database was not captured.
inline constexpr std::string_view kInUse = "a database that another program keeps locked";

struct Hole {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const Hole&) const = default;
};
using Holes = std::vector<Hole>;  // In ascending order.

// For each file that has several names in a tree, their relative paths. Both levels are sorted.
using HardLinks = std::vector<std::vector<std::string>>;

// What tells that a file has not been touched since it was read.
struct Stamp {
  std::uint64_t inode = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;

  [[nodiscard]] static Stamp of(const Stat& status);
  bool operator==(const Stamp&) const = default;
};

struct Entry {
  enum class Kind { kFile, kDirectory, kSymlink, kDatabase, kExcluded, kUncaptured };

  std::string name;
  Kind kind = Kind::kFile;
  Permissions permissions;
  std::uint64_t size = 0;  // Of a folder: of everything in it.
  Stamp stamp;             // Of a file or a database.
  Digest link;             // The chunk, blob, listing or database snapshot.
  Digest state;            // Names the content. For a file it is `link`.
  std::string text;        // A link's target, a database's format, or why it was not captured.
  // Nothing where the capture does not know. Then they are not compared, and a restore keeps them.
  std::optional<Attributes> attributes;
  std::optional<Holes> holes;
  bool stamp_is_blind = false;  // The file can change under this stamp.

  [[nodiscard]] bool is_captured() const { return kind < Kind::kExcluded; }
  [[nodiscard]] bool is_blob() const { return kind == Kind::kFile && size > kFileChunkSize; }
  [[nodiscard]] std::string why_not_captured() const {
    return text.empty() ? "it is excluded" : text;
  }
  [[nodiscard]] bool is_in_use() const { return kind == Kind::kUncaptured && text == kInUse; }
  // Of a database.
  [[nodiscard]] std::string engine_name() const { return text.substr(0, text.find('/')); }
  [[nodiscard]] bool same_content(const Entry& other) const;
  // The mode and the owner; attributes and holes if both know them.
  [[nodiscard]] bool same_metadata(const Entry& other) const;

  bool operator==(const Entry&) const = default;
};

// A folder's entries, sorted by name.
using Listing = std::vector<Entry>;

[[nodiscard]] inline bool is_folder(const Entry* entry) {
  return entry != nullptr && entry->kind == Entry::Kind::kDirectory;
}

[[nodiscard]] const Entry* find_entry(const Listing& listing, std::string_view name);

// Empty unless `entry` is a folder.
Result<Listing> load_listing(const Entry* entry, ChunkStore& store);
// Stores the listing, and sets the folder's link, state and size.
Result<void> save_listing(const Listing& listing, Entry& folder, ChunkStore& store);

struct Tree {
  std::optional<Entry> root;  // Of any kind; nothing if the path was absent.
  std::int64_t scanned_ns = 0;
  std::optional<HardLinks> hard_links;  // Nothing if the capture does not know.

  [[nodiscard]] const Entry* top() const { return root ? &*root : nullptr; }
};

Result<Manifest> save_tree(const Tree& tree, ChunkStore& store);
Result<Tree> load_tree(const Manifest& manifest, ChunkStore& store);

// Adds a link to the entry's content, if it has any.
void add_link(const Entry& entry, Node& node);
// Nothing if the tree has no entry at that relative path.
Result<std::optional<Entry>> entry_at(const Tree& tree, std::string_view path, ChunkStore& store);

// `name` below the relative path `folder`, which is empty for the root.
[[nodiscard]] std::string child_path(std::string_view folder, std::string_view name);
// Whether `test` holds for a relative path or for one of the folders above it, the nearest first.
[[nodiscard]] bool any_part_of(std::string_view path,
                               const std::function<bool(std::string_view)>& test);

}  // namespace agents::tree
