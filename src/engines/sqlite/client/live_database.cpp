#include "engines/sqlite/client/live_database.hpp"

#include <algorithm>
#include <mutex>

#include "base/big_endian.hpp"
#include "base/errors.hpp"

namespace agents::engines::sqlite {
namespace {

// Larger chunks store several times more for scattered changes; smaller ones compress badly.
constexpr std::size_t kChunkSize = 16384;
constexpr std::size_t kWalHeaderSize = 32;
constexpr std::size_t kFrameHeaderSize = 24;

// Every page that some frame of the WAL holds, committed or not, sorted.
//
// Under a lock, any other page in the database file is the one that this connection sees: a
// checkpoint copies only frames that all readers see, and the WAL is not reset while one needs it.
Result<std::vector<PageNumber>> pages_in_wal(const sqlite_api::Database& database,
                                             std::size_t page_size) {
  std::vector<PageNumber> pages;
  if (TRY(database.text("PRAGMA journal_mode")) != "wal") return pages;
  const EngineFile wal = EngineFile::wal_of(database);
  const std::uint64_t size = TRY(wal.size());
  std::string number(sizeof(PageNumber), '\0');
  for (std::uint64_t at = kWalHeaderSize; at < size; at += kFrameHeaderSize + page_size) {
    TRY(wal.read_at(at, number));
    pages.push_back(big_endian(number, 0));
  }
  std::ranges::sort(pages);
  pages.erase(std::ranges::unique(pages).begin(), pages.end());
  return pages;
}

// Reads the file in bulk, and asks SQLite only for the pages that the WAL may have replaced.
class PageSource {
 public:
  PageSource(const sqlite_api::Database& database, std::uint64_t file_size, std::size_t page_size,
             std::vector<PageNumber> in_wal)
      : database_(database),
        file_(EngineFile::main_of(database)),
        file_size_(file_size),
        page_size_(page_size),
        in_wal_(std::move(in_wal)) {}

  Result<void> read_at(std::uint64_t offset, std::span<char> buffer) {
    TRY(read_file(offset, buffer));
    const std::uint64_t first = (offset / page_size_) + 1;
    for (auto page = std::ranges::lower_bound(in_wal_, first); page != in_wal_.end(); ++page) {
      const std::uint64_t at = (*page - first) * page_size_;
      if (at >= buffer.size()) break;
      TRY(read_page(*page, buffer.subspan(at, page_size_)));
    }
    return {};
  }

 private:
  // The database ends after its file when the WAL has added pages.
  Result<void> read_file(std::uint64_t offset, std::span<char> buffer) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (offset + buffer.size() > file_size_) lock.lock();
    return file_.read_at(offset, buffer);
  }

  Result<void> read_page(PageNumber page, std::span<char> buffer) {
    const std::scoped_lock lock(mutex_);
    if (!select_) select_ = TRY(database_.prepare("SELECT data FROM sqlite_dbpage WHERE pgno = ?"));
    TRY(select_->bind({std::int64_t{page}}));
    if (!TRY(select_->step())) {
      return fail(ErrorCode::kDamaged, "a page of the database is missing");
    }
    select_->view(0).copy(buffer.data(), buffer.size());
    return {};
  }

  const sqlite_api::Database& database_;
  EngineFile file_;
  std::uint64_t file_size_;
  std::size_t page_size_;
  std::vector<PageNumber> in_wal_;
  std::mutex mutex_;
  std::optional<sqlite_api::Statement> select_;
};

Result<store::Blob> capture_file(const File& file, const store::Blob& previous, const Job& job) {
  const auto size = static_cast<std::uint64_t>(TRY(file.status()).st_size);
  return store::capture_blob(size, kChunkSize, store::reader_of(file), previous, job);
}

Result<store::Blob> capture_pages(const sqlite_api::Database& database, const store::Blob& previous,
                                  const Job& job) {
  const std::uint64_t file_size = TRY(EngineFile::main_of(database).size());
  // In a write transaction, SQLite counts a first page that is not there yet.
  if (file_size == 0) return store::Blob{.chunk_size = kChunkSize};
  const auto page_size = static_cast<std::size_t>(TRY(database.integer("PRAGMA page_size")));
  const auto page_count = static_cast<std::uint64_t>(TRY(database.integer("PRAGMA page_count")));
  PageSource source(database, file_size, page_size, TRY(pages_in_wal(database, page_size)));
  return store::capture_blob(page_count * page_size, std::max(kChunkSize, page_size),
                             std::bind_front(&PageSource::read_at, &source), previous, job);
}

}  // namespace

Result<LiveDatabase> LiveDatabase::open(const HandlerConfig& config, Lock lock,
                                        const Context& context) {
  LiveDatabase live(TRY(database_path(config)), config);
  const auto locked =
      UserDatabase::open(config, false, context.stop_token()).and_then([&](UserDatabase database) {
        live.database_.emplace(std::move(database));
        return live.lock(lock);
      });
  if (locked) return live;
  TRY(context.check());
  const ErrorCode code = locked.error().code;
  if (code != ErrorCode::kNotFound && code != ErrorCode::kDamaged) return Failure(locked.error());
  live.database_.reset();
  return live;
}

Result<void> LiveDatabase::lock(Lock lock) {
  TRY((*connection())->run(lock == Lock::kWrite ? "BEGIN EXCLUSIVE" : "BEGIN"));
  return (*connection())->run("SELECT count(*) FROM sqlite_schema");
}

Result<Snapshot> LiveDatabase::capture(const Snapshot& previous, const Job& job) {
  if (database_) return capture_locked(**database_, path_, previous, job);
  Snapshot snapshot;
  if (auto metadata = TRY(FileMetadata::read(path_))) {
    snapshot.condition = Condition::kDamaged;
    snapshot.metadata = std::move(*metadata);
  }
  // The "-shm" file is only a cache of the WAL.
  for (const char* ending : {"", "-journal", "-wal"}) {
    const auto file = File::open(path_.native() + ending, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!file && file.error().code == ErrorCode::kNotFound) continue;
    if (!file) return Failure(file.error());
    snapshot.files[ending] = TRY(capture_file(*file, previous.image(), job));
  }
  return snapshot;
}

Result<Snapshot> capture_locked(const sqlite_api::Database& database, const fs::path& path,
                                const Snapshot& previous, const Job& job) {
  Snapshot snapshot{.condition = Condition::kPresent};
  if (auto metadata = TRY(FileMetadata::read(path))) snapshot.metadata = std::move(*metadata);
  snapshot.files[""] = TRY(capture_pages(database, previous.image(), job));
  return snapshot;
}

}  // namespace agents::engines::sqlite
