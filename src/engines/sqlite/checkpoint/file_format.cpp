#include "engines/sqlite/checkpoint/file_format.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/big_endian.hpp"
#include "base/errors.hpp"
#include "base/os/file.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::string_view kMagic("SQLite format 3\0", 16);
constexpr std::size_t kLockByte = std::size_t{1} << 30U;

// Offsets in the header.
constexpr std::size_t kPageSize = 16;
constexpr std::size_t kJournalMode = 18;  // Two bytes, each 1 for a rollback journal or 2 for WAL.
constexpr std::size_t kReservedBytes = 20;
constexpr std::size_t kChangeCounter = 24;
constexpr std::size_t kPageCount = 28;
constexpr std::size_t kFirstFreeTrunk = 32;
constexpr std::size_t kFreePages = 36;
constexpr std::size_t kSchemaCookie = 40;
constexpr std::size_t kDefaultCacheSize = 48;
constexpr std::size_t kLargestRoot = 52;  // Non-zero in an auto-vacuum database.
constexpr std::size_t kTextEncoding = 56;
constexpr std::size_t kIncrementalVacuum = 64;
constexpr std::size_t kVersionValidFor = 92;
constexpr std::size_t kLibraryVersion = 96;

// The first byte of a b-tree page.
constexpr char kInteriorIndex = 2;
constexpr char kInteriorTable = 5;
constexpr char kLeafIndex = 10;
constexpr char kLeafTable = 13;

// The WAL's index, in the "-shm" file, starts with two copies of this. A writer fills the second
// one first. The checksum of a frame covers all before it, and the salts are new after each reset.
struct WalIndexHeader {
  std::array<std::uint32_t, 3> version_and_counter;
  std::uint8_t is_initialized;
  std::array<std::uint8_t, 3> layout;
  std::uint32_t frames;
  std::array<std::uint32_t, 5> size_checksum_and_salts;
  std::array<std::uint32_t, 2> own_checksum;

  bool operator==(const WalIndexHeader&) const = default;
};
constexpr int kWalIndexRegionSize = 32768;

WalIndexHeader read_wal_index_header(const volatile void* index, std::size_t copy) {
  std::array<std::uint32_t, sizeof(WalIndexHeader) / sizeof(std::uint32_t)> words{};
  const std::span shared(static_cast<const volatile std::uint32_t*>(index), 2 * words.size());
  std::ranges::copy(shared.subspan(copy * words.size(), words.size()), words.begin());
  return std::bit_cast<WalIndexHeader>(words);
}

// How a file of SQLite's "unix" VFS begins. No call gives its descriptor.
struct UnixFileStart {
  const void* methods;
  const sqlite3_vfs* vfs;
  const void* inode;
  int descriptor;
};

}  // namespace

// SQLite's own start with a magic number, or with zeros while they are incomplete.
bool is_foreign_log(const std::string& path) {
  const std::string_view magic = path.ends_with("-wal") ? "\x37\x7f\x06" : "\xd9\xd5\x05";
  const auto file = File::open(path, O_RDONLY | O_NONBLOCK);
  std::string start(magic.size(), '\0');
  return file && file->read_at(0, start).value_or(0) > 0 && start != magic &&
         start.find_first_not_of('\0') != std::string::npos;
}

bool Header::is_valid() const {
  return bytes_.starts_with(kMagic);
}

bool Header::uses_wal() const {
  return bytes_[kJournalMode] == 2;
}

std::size_t Header::page_size() const {
  const std::size_t size = big_endian(bytes_, kPageSize, 2);
  return size == 1 ? kMaxPageSize : std::max(size, kMinPageSize);
}

PageNumber Header::page_count() const {
  return big_endian(bytes_, kPageCount);
}

std::size_t Header::usable_size() const {
  return page_size() - big_endian(bytes_, kReservedBytes, 1);
}

std::int32_t Header::default_cache_size() const {
  return static_cast<std::int32_t>(big_endian(bytes_, kDefaultCacheSize));
}

PageNumber Header::first_free_trunk() const {
  return big_endian(bytes_, kFirstFreeTrunk);
}

PageNumber Header::lock_page() const {
  return static_cast<PageNumber>((kLockByte / page_size()) + 1);
}

bool Header::is_pointer_map(PageNumber page) const {
  if (big_endian(bytes_, kLargestRoot) == 0 || page < 2) return false;
  return (page - 2) % ((usable_size() / 5) + 1) == 0;
}

bool Header::same_layout(const Header& other) const {
  return page_size() == other.page_size() &&
         bytes_[kReservedBytes] == other.bytes_[kReservedBytes] &&
         big_endian(bytes_, kTextEncoding) == big_endian(other.bytes_, kTextEncoding);
}

bool Header::can_overwrite(const Header& live) const {
  // A full auto-vacuum runs at commit, with the old size in mind, if it finds free pages.
  const bool would_vacuum = big_endian(live.bytes_, kLargestRoot) != 0 &&
                            big_endian(live.bytes_, kIncrementalVacuum) == 0 &&
                            big_endian(bytes_, kFreePages) != 0;
  return is_valid() && live.is_valid() && same_layout(live) && !would_vacuum;
}

Header Header::content_only() const {
  Header header = without_wal();
  for (const std::size_t offset :
       {kChangeCounter, kPageCount, kSchemaCookie, kVersionValidFor, kLibraryVersion}) {
    header.set(offset, 0);
  }
  return header;
}

Header Header::succeeding(const Header& live, PageNumber page_count) const {
  Header header = with_journal_mode_of(live);
  header.set(kChangeCounter, big_endian(live.bytes_, kChangeCounter));
  header.set(kVersionValidFor, big_endian(live.bytes_, kChangeCounter));
  header.set(kPageCount, page_count);
  header.set(kSchemaCookie, big_endian(live.bytes_, kSchemaCookie) + 1);
  return header;
}

Header Header::after_commits(std::int32_t commits, PageNumber page_count) const {
  Header header = *this;
  for (const std::size_t offset : {kChangeCounter, kVersionValidFor}) {
    header.set(offset, big_endian(bytes_, offset) + static_cast<std::uint32_t>(commits));
  }
  header.set(kPageCount, page_count);
  return header;
}

Header Header::without_wal() const {
  Header header = *this;
  header.bytes_.replace(kJournalMode, 2, 2, '\1');
  return header;
}

Header Header::with_journal_mode_of(const Header& other) const {
  Header header = *this;
  header.bytes_.replace(kJournalMode, 2, other.bytes_, kJournalMode, 2);
  return header;
}

void Header::set(std::size_t offset, std::uint32_t value) {
  for (std::size_t i = 4; i > 0; --i, value >>= 8U) {
    bytes_[offset + i - 1] = static_cast<char>(value);
  }
}

bool BtreePage::is_leaf() const {
  return bytes_[start_] == kLeafTable || bytes_[start_] == kLeafIndex;
}

bool BtreePage::is_interior() const {
  return bytes_[start_] == kInteriorTable || bytes_[start_] == kInteriorIndex;
}

bool BtreePage::is_table() const {
  return bytes_[start_] == kLeafTable || bytes_[start_] == kInteriorTable;
}

std::size_t BtreePage::cell_count() const {
  return big_endian(bytes_, start_ + 3, 2);
}

std::size_t BtreePage::cell_at(std::size_t cell) const {
  return big_endian(bytes_, start_ + (is_interior() ? 12 : 8) + (2 * cell), 2);
}

PageNumber BtreePage::child(std::size_t cell) const {
  return big_endian(bytes_, cell == cell_count() ? start_ + 8 : cell_at(cell));
}

// Up to eight bytes of seven bits, and a ninth of eight.
std::uint64_t read_varint(std::string_view bytes, std::size_t& offset) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < 9; ++i) {
    const std::uint32_t byte = big_endian(bytes, offset++, 1);
    value = i == 8 ? (value << 8U) | byte : (value << 7U) | (byte & 0x7fU);
    if (byte < 0x80) break;
  }
  return value;
}

Failure malformed_pages() {
  return fail(ErrorCode::kEngine, "the database's pages are malformed");
}

EngineFile::EngineFile(const sqlite_api::Database& database, int file_control) {
  sqlite3_file_control(database.handle(), "main", file_control, static_cast<void*>(&file_));
}

EngineFile EngineFile::main_of(const sqlite_api::Database& database) {
  return {database, SQLITE_FCNTL_FILE_POINTER};
}

EngineFile EngineFile::wal_of(const sqlite_api::Database& database) {
  return {database, SQLITE_FCNTL_JOURNAL_POINTER};
}

Result<std::uint64_t> EngineFile::size() const {
  sqlite3_int64 size = 0;
  const int result = file_->pMethods->xFileSize(file_, &size);
  if (result != SQLITE_OK) return sqlite_api::error_from(result, sqlite3_errstr(result));
  return static_cast<std::uint64_t>(size);
}

Result<void> EngineFile::check_alone() const {
  const int result = file_->pMethods->xLock(file_, SQLITE_LOCK_EXCLUSIVE);
  file_->pMethods->xUnlock(file_, SQLITE_LOCK_SHARED);
  if (result != SQLITE_OK) return sqlite_api::error_from(result, sqlite3_errstr(result));
  return {};
}

bool EngineFile::has_empty_wal() const {
  volatile void* index = nullptr;
  if (file_->pMethods->xShmMap(file_, 0, kWalIndexRegionSize, 0, &index) != SQLITE_OK ||
      index == nullptr) {
    return false;
  }
  const WalIndexHeader header = read_wal_index_header(index, 0);
  file_->pMethods->xShmBarrier(file_);
  return header == read_wal_index_header(index, 1) && header.is_initialized != 0 &&
         header.frames == 0;
}

int EngineFile::descriptor() const {
  UnixFileStart start{};
  std::memcpy(&start, file_, sizeof start);
  return start.methods != nullptr && start.vfs == sqlite3_vfs_find("unix") ? start.descriptor : -1;
}

Result<void> EngineFile::read_at(std::uint64_t offset, std::span<char> buffer) const {
  // On Linux this is a pread(), which has no file position for threads to fight over.
  const int result = file_->pMethods->xRead(file_, buffer.data(), static_cast<int>(buffer.size()),
                                            sqlite_api::integer(offset));
  if (result == SQLITE_OK || result == SQLITE_IOERR_SHORT_READ) return {};
  return sqlite_api::error_from(result, sqlite3_errstr(result));
}

Result<Header> read_header(const sqlite_api::Database& database) {
  std::string start(Header::kSize, '\0');
  TRY(EngineFile::main_of(database).read_at(0, start));
  return Header(start);
}

bool has_moved(const sqlite_api::Database& database) {
  Stat opened{};
  Stat named{};
  return ::fstat(EngineFile::main_of(database).descriptor(), &opened) != 0 ||
         ::stat(sqlite3_db_filename(database.handle(), "main"), &named) != 0 ||
         opened.st_dev != named.st_dev || opened.st_ino != named.st_ino;
}

unsigned data_version(const sqlite_api::Database& database) {
  unsigned version = 0;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

}  // namespace agents::engines::sqlite
