#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/value.hpp"

namespace agents {

enum class ChangeKind { kAdded, kRemoved, kModified };

// The state that a whole resource can be in.
enum class Condition { kPresent, kAbsent, kDamaged };

// A table, view, index, trigger, sequence or setting whose definition differs.
struct ObjectChange {
  ChangeKind kind = ChangeKind::kModified;
  std::string type;
  std::string name;
  std::string before;  // The definitions; empty on the side where the object is absent.
  std::string after;
  std::vector<std::string> details;  // Such as "column email added".
  std::string table;  // The one that it is part of, as an index, a trigger or a counter is.
};

struct Cell {
  std::string column;
  Value value;
};

struct CellChange {
  std::string column;
  Value before;  // Null in an inserted row.
  Value after;   // Null in a deleted row.
};

struct RowChange {
  ChangeKind kind = ChangeKind::kModified;
  std::vector<Cell> key;          // In an updated row of a table without a key: the other cells.
  std::vector<CellChange> cells;  // Every cell, but only the changed ones of an updated row.
};

// The counts are exact; `rows` holds at most DiffLimits::max_rows of them.
struct TableChange {
  std::string name;
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  std::uint64_t updated = 0;
  std::vector<RowChange> rows;

  [[nodiscard]] std::uint64_t total() const { return inserted + deleted + updated; }
};

struct DatabaseChanges {
  std::vector<ObjectChange> objects;
  std::vector<TableChange> tables;

  [[nodiscard]] bool empty() const { return objects.empty() && tables.empty(); }
};

enum class FileType { kFile, kDirectory, kSymlink, kDatabase };

struct FileState {
  FileType type = FileType::kFile;
  std::uint32_t mode = 0;  // Permission bits.
  std::uint64_t size = 0;
  std::string link_target;
};

struct FileChange {
  ChangeKind kind = ChangeKind::kModified;
  std::string path;  // Relative to the root, in the file system's own bytes.
  std::optional<FileState> before;
  std::optional<FileState> after;
  bool content_changed = false;
  bool binary = false;  // Or too large to compare line by line.
  std::uint64_t lines_added = 0;
  std::uint64_t lines_removed = 0;
  std::string patch;           // The hunks of a unified diff, bytes kept exactly.
  bool patch_omitted = false;  // DiffLimits::max_patch_bytes was used up.
  DatabaseChanges database;    // For a database file.
  // For a CSV or Parquet file: its rows and columns, as one table. It is only for display.
  DatabaseChanges data;
  std::vector<std::string> details;  // What else differs, such as "owner 0:0 -> 33:33".
};

struct RefChange {
  std::string name;
  std::string before;  // Empty where the ref is absent.
  std::string after;
};

// All changes below one `.git` folder.
struct RepositoryChange {
  std::string path;
  std::uint64_t files_changed = 0;
  std::vector<RefChange> refs;
  bool index_only = false;  // Only the index differs, which even `git status` rewrites.
};

struct ResourceChanges {
  std::string resource;
  Condition before = Condition::kPresent;
  Condition after = Condition::kPresent;
  DatabaseChanges database;
  std::vector<FileChange> files;
  std::vector<RepositoryChange> repositories;
  std::vector<std::string> notes;  // What could not be compared.

  [[nodiscard]] bool empty() const {
    return before == after && database.empty() && files.empty() && repositories.empty();
  }
};

struct ChangeSet {
  std::string from;  // Checkpoint ids; empty stands for the present state.
  std::string to;
  std::vector<ResourceChanges> resources;
  std::vector<std::string> notes;  // Members that were not compared, and why.

  [[nodiscard]] bool empty() const;
};

// Narrows an operation to some tables or files. With only `paths` no database resource is chosen,
// and with only `tables` no file but the databases that have them.
struct Selection {
  std::vector<std::string> tables;  // Names, or a shell's globs.
  std::vector<std::string> paths;   // Files, folders or patterns, relative to the resource.
  // Only in a rollback of one table: these cells, and the rows that match then or now.
  std::vector<std::string> columns;
  std::string where;

  [[nodiscard]] bool empty() const { return tables.empty() && paths.empty() && !cuts_tables(); }
  [[nodiscard]] bool cuts_tables() const { return !columns.empty() || !where.empty(); }
};

// Bounds the detail in a change set, never its counts.
struct DiffLimits {
  std::size_t max_rows = 100;                            // For each table.
  std::size_t max_patch_bytes = std::size_t{16} << 20U;  // For each resource.
};

[[nodiscard]] std::string_view to_string(ChangeKind kind);
[[nodiscard]] std::string_view to_string(Condition condition);
[[nodiscard]] std::string_view to_string(FileType type);

}  // namespace agents
