#include "engines/sqlite/restore/overwrite.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/image_database.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr int kPagesPerBackupStep = 1024;

// One statement for all pages: between two statements SQLite would look at a half-written database.
constexpr std::string_view kWritePages =
    "WITH RECURSIVE step(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM step WHERE i + 1 < ?)"
    " INSERT INTO sqlite_dbpage (pgno, data) SELECT page_number(i), page_data(i) FROM step";

// Serves the SQL functions of kWritePages while it exists.
class PageFeed {
 public:
  PageFeed(const sqlite_api::Database& database, const store::Blob& target, Header header,
           std::vector<PageNumber> pages, const Job& job)
      : database_(database),
        reader_(target, job.store),
        header_(std::move(header)),
        pages_(std::move(pages)),
        context_(job.context) {
    define("page_number", [](sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
      sqlite3_result_int64(call, of(call).page_at(*arguments));
    });
    define("page_data", [](sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
      of(call).give_page(call, of(call).page_at(*arguments));
    });
  }
  PageFeed(const PageFeed&) = delete;
  PageFeed& operator=(const PageFeed&) = delete;

  ~PageFeed() {
    define("page_number", nullptr);
    define("page_data", nullptr);
  }

  Result<void> write() {
    const auto written = database_.run(kWritePages, {sqlite_api::integer(pages_.size())});
    return error_ ? Failure(*error_) : written;
  }

 private:
  static PageFeed& of(sqlite3_context* call) {
    return *static_cast<PageFeed*>(sqlite3_user_data(call));
  }

  void define(const char* name, void (*function)(sqlite3_context*, int, sqlite3_value**)) {
    sqlite3_create_function(database_.handle(), name, 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, this,
                            function, nullptr, nullptr);
  }

  PageNumber page_at(sqlite3_value* index) const {
    return pages_[static_cast<std::size_t>(sqlite3_value_int64(index))];
  }

  // A page beyond the target's end stays NULL, which cuts the database off there.
  void give_page(sqlite3_context* call, PageNumber page) {
    const auto size =
        without_exceptions([&] { return reader_.read_at((page - 1) * page_.size(), page_); });
    if (!size) {
      error_ = size.error();
      sqlite3_result_error_code(call, SQLITE_IOERR);
    } else if (*size > 0) {
      if (page == 1) page_.replace(0, Header::kSize, header_.bytes());
      sqlite3_result_blob64(call, page_.data(), page_.size(), SQLITE_TRANSIENT);
      context_.advance(page_.size());
    }
  }

  const sqlite_api::Database& database_;
  store::BlobReader reader_;
  Header header_;
  std::vector<PageNumber> pages_;
  const Context& context_;
  std::string page_ = std::string(header_.page_size(), '\0');
  std::optional<Error> error_;
};

// The backup API sets the page size of an empty file, which also moves its data version.
Result<std::uint64_t> version_of(const sqlite_api::Database& database) {
  if (TRY(EngineFile::main_of(database).size()) == 0) return 0;
  return std::uint64_t{data_version(database)} + 1;
}

}  // namespace

Result<void> write_changed_pages(const sqlite_api::Database& database, const store::Blob& present,
                                 const store::Blob& target, const Job& job) {
  const Header stored = TRY(header_of(target, job.store));
  const Header live(TRY(database.text("SELECT data FROM sqlite_dbpage WHERE pgno = 1")));
  const std::size_t page_size = stored.page_size();
  const auto page_count = static_cast<PageNumber>(target.size / page_size);

  // Highest first, so that the file grows once; then the header; then the cut.
  std::vector<PageNumber> pages;
  for (PageNumber page = page_count; page > 1; --page) {
    const bool same = target.shares_chunk(present, (page - 1) * page_size / target.chunk_size);
    if (!same && page != stored.lock_page()) pages.push_back(page);
  }
  pages.push_back(1);
  const bool shrinks = present.size > target.size;
  if (shrinks) pages.push_back(page_count + 1);
  // SQLite skips the cut if the header already has the smaller count. A count of 0 is valid: it
  // means "see the file's size", and the next writer fills it in.
  Header header = stored.succeeding(live, shrinks ? 0 : page_count);

  TRY(database.run("PRAGMA writable_schema = ON"));
  return PageFeed(database, target, std::move(header), std::move(pages), job).write();
}

Result<void> write_all_pages(const sqlite_api::Database& database, const store::Blob& target,
                             const Job& job) {
  const ImageDatabase source = TRY(ImageDatabase::open(target, job));
  TRY(database.run("ROLLBACK"));
  const std::uint64_t version = TRY(version_of(database));
  const std::unique_ptr<sqlite3_backup, decltype(&sqlite3_backup_finish)> backup(
      sqlite3_backup_init(database.handle(), "main", source->handle(), "main"),
      sqlite3_backup_finish);
  if (!backup) return sqlite_api::last_error(database.handle());

  int result = sqlite3_backup_step(backup.get(), 0);  // Only takes the lock.
  if (result == SQLITE_OK && TRY(version_of(database)) != version) {
    return fail(ErrorCode::kBusy, "another connection wrote to it just now", {}, "try again");
  }
  while (result == SQLITE_OK) {
    TRY(job.context.check());
    result = sqlite3_backup_step(backup.get(), kPagesPerBackupStep);
  }
  TRY(source.check_store());
  if (result != SQLITE_DONE) return sqlite_api::error_from(result, sqlite3_errstr(result));
  return {};
}

}  // namespace agents::engines::sqlite
