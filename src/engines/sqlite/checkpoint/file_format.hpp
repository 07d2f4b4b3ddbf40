#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/sqlite_api.hpp"

struct sqlite3_file;  // NOLINT(readability-identifier-naming)

// Facts from SQLite's "Database File Format" document, and raw access to a connection's files.
namespace agents::engines::sqlite {

using PageNumber = std::uint32_t;  // From 1.

inline constexpr std::size_t kMinPageSize = 512;
inline constexpr std::size_t kMaxPageSize = 65536;
inline constexpr std::array<std::string_view, 3> kSidecars = {"-journal", "-shm", "-wal"};

// Whether the file at `path` is none of SQLite's, although its name ends in "-journal" or "-wal".
[[nodiscard]] bool is_foreign_log(const std::string& path);

// The first 100 bytes of a database.
class Header {
 public:
  static constexpr std::size_t kSize = 100;

  Header() = default;
  explicit Header(std::string_view start) { start.copy(bytes_.data(), kSize); }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] bool uses_wal() const;
  [[nodiscard]] std::size_t page_size() const;
  [[nodiscard]] PageNumber page_count() const;
  // Of a page, without the bytes that are reserved at its end.
  [[nodiscard]] std::size_t usable_size() const;
  [[nodiscard]] std::int32_t default_cache_size() const;
  [[nodiscard]] PageNumber first_free_trunk() const;
  // The page that holds the file's lock bytes, which SQLite never reads or writes.
  [[nodiscard]] PageNumber lock_page() const;
  [[nodiscard]] bool is_pointer_map(PageNumber page) const;

  // Whether a cell means the same in both: page size, reserved bytes and text encoding.
  [[nodiscard]] bool same_layout(const Header& other) const;
  // Whether SQLite can commit this database's pages in a transaction that began on `live`.
  [[nodiscard]] bool can_overwrite(const Header& live) const;

  // Without the counters and the journal mode, which say nothing about the content.
  [[nodiscard]] Header content_only() const;
  // As it must be when it replaces `live`: the same journal mode and change counter, and a new
  // schema cookie, so that open connections reload the schema.
  [[nodiscard]] Header succeeding(const Header& live, PageNumber page_count) const;
  // As it is that many commits later, or earlier, if those change nothing else in it.
  [[nodiscard]] Header after_commits(std::int32_t commits, PageNumber page_count) const;
  [[nodiscard]] Header without_wal() const;
  [[nodiscard]] Header with_journal_mode_of(const Header& other) const;

 private:
  void set(std::size_t offset, std::uint32_t value);

  std::string bytes_ = std::string(kSize, '\0');
};

// A page of a table's or an index's b-tree. Whatever its bytes are, nothing is read beyond them.
class BtreePage {
 public:
  BtreePage(PageNumber number, std::string bytes)
      : bytes_(std::move(bytes)), start_(number == 1 ? Header::kSize : 0) {}

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  // A malformed page is neither.
  [[nodiscard]] bool is_leaf() const;
  [[nodiscard]] bool is_interior() const;
  // Whether its keys are rowids.
  [[nodiscard]] bool is_table() const;

  [[nodiscard]] std::size_t cell_count() const;
  // The offset of a cell in the page.
  [[nodiscard]] std::size_t cell_at(std::size_t cell) const;
  // The page to the left of an interior cell; for cell_count(), the one right of the last.
  [[nodiscard]] PageNumber child(std::size_t cell) const;

 private:
  std::string bytes_;
  std::size_t start_;
};

// Moves `offset` past it.
[[nodiscard]] std::uint64_t read_varint(std::string_view bytes, std::size_t& offset);

[[nodiscard]] Failure malformed_pages();

// A file that a connection has open, read through SQLite's own descriptor. Closing a second
// descriptor would drop the process's locks on the file. Reads may run on several threads, but
// those that pass the end only one at a time: SQLite notes a short read in the shared handle.
class EngineFile {
 public:
  [[nodiscard]] static EngineFile main_of(const sqlite_api::Database& database);
  // Only while the connection is in WAL mode and holds a lock.
  [[nodiscard]] static EngineFile wal_of(const sqlite_api::Database& database);

  Result<std::uint64_t> size() const;
  // At most kMaxPageSize bytes. What lies beyond the end reads as zeros, as it does for SQLite.
  Result<void> read_at(std::uint64_t offset, std::span<char> buffer) const;
  // In WAL mode, where each connection keeps a shared lock: fails with kBusy if there is another.
  Result<void> check_alone() const;
  // Of the main file in WAL mode, under a lock: whether the WAL holds no commit. False also if the
  // WAL's index is being written, or is not shared with writers.
  [[nodiscard]] bool has_empty_wal() const;
  // It must never be closed, nor may a duplicate. It is -1 if it is not known.
  [[nodiscard]] int descriptor() const;

 private:
  EngineFile(const sqlite_api::Database& database, int file_control);

  sqlite3_file* file_ = nullptr;
};

// The header in the main file, which a WAL may have superseded.
Result<Header> read_header(const sqlite_api::Database& database);

// Whether the file that the connection has open is no longer the one at its path.
[[nodiscard]] bool has_moved(const sqlite_api::Database& database);

// Moves when the connection commits, or takes a lock and finds that another one has. It does no
// I/O.
[[nodiscard]] unsigned data_version(const sqlite_api::Database& database);

}  // namespace agents::engines::sqlite
