#include "engines/sqlite/checkpoint/image_database.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"
#include "engines/sqlite/checkpoint/image_overlay.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"

namespace agents::engines::sqlite {

// A VFS with one database in it. Its journal and other temporary files go to the default VFS.
struct ImageDatabase::FileSystem {
  FileSystem(const store::Blob& image, const Job& job)
      : overlay(image, job.store), stop(job.context.stop_token()) {}
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  ~FileSystem() { sqlite3_vfs_unregister(&vfs); }

  ImageOverlay overlay;
  Header stored_header;  // SQLite is shown one without a WAL, as there is none to look for.
  bool has_guessed = false;
  std::stop_token stop;
  std::optional<Error> store_error;
  std::string name = "agents-image-" + random_hex(16);
  sqlite3_vfs* fallback = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs{};
};

namespace {

using FileSystem = ImageDatabase::FileSystem;

struct ImageFile {
  sqlite3_file base;
  FileSystem* owner;
};

FileSystem& owner_of(sqlite3_file* file) {
  return *reinterpret_cast<ImageFile*>(file)->owner;
}

int read_image(sqlite3_file* file, void* out, int amount, sqlite3_int64 offset) {
  FileSystem& image = owner_of(file);
  const std::span buffer(static_cast<char*>(out), static_cast<std::size_t>(amount));
  const auto size = without_exceptions(
      [&] { return image.overlay.read_at(static_cast<std::uint64_t>(offset), buffer); });
  if (!size) {
    image.store_error = size.error();
    return SQLITE_IOERR_READ;
  }
  if (offset == 0 && *size >= Header::kSize) {
    Header({buffer.data(), Header::kSize}).without_wal().bytes().copy(buffer.data(), Header::kSize);
  }
  std::ranges::fill(buffer.subspan(*size), '\0');
  return *size == buffer.size() ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int write_image(sqlite3_file* file, const void* in, int amount, sqlite3_int64 offset) {
  FileSystem& image = owner_of(file);
  std::string_view bytes(static_cast<const char*>(in), static_cast<std::size_t>(amount));
  const auto done = without_exceptions([&] {
    std::string first_page;
    if (offset == 0 && image.stored_header.is_valid()) {
      const Header header = Header(bytes).with_journal_mode_of(image.stored_header);
      bytes = first_page.append(header.bytes()).append(bytes.substr(Header::kSize));
    }
    return image.overlay.write_at(static_cast<std::uint64_t>(offset), bytes);
  });
  if (!done) image.store_error = done.error();
  return done ? SQLITE_OK : SQLITE_IOERR_WRITE;
}

// A method that ignores its arguments.
template <int kResult, class... Arguments>
int always(Arguments... /*unused*/) {
  return kResult;
}

constexpr sqlite3_io_methods kImageMethods = {
    .iVersion = 1,
    .xClose = always<SQLITE_OK>,
    .xRead = read_image,
    .xWrite = write_image,
    .xTruncate =
        [](sqlite3_file* file, sqlite3_int64 size) {
          owner_of(file).overlay.resize(static_cast<std::uint64_t>(size));
          return SQLITE_OK;
        },
    .xSync = always<SQLITE_OK>,
    .xFileSize =
        [](sqlite3_file* file, sqlite3_int64* size) {
          *size = sqlite_api::integer(owner_of(file).overlay.size());
          return SQLITE_OK;
        },
    .xLock = always<SQLITE_OK>,
    .xUnlock = always<SQLITE_OK>,
    .xCheckReservedLock = always<SQLITE_IOERR>,  // Never asked without a journal.
    .xFileControl = always<SQLITE_NOTFOUND>,
    .xSectorSize = always<int{kMinPageSize}>,
    .xDeviceCharacteristics = always<SQLITE_IOCAP_POWERSAFE_OVERWRITE>};

int open_file(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* out_flags) {
  auto* owner = static_cast<FileSystem*>(vfs->pAppData);
  if ((static_cast<unsigned>(flags) & unsigned{SQLITE_OPEN_MAIN_DB}) == 0) {
    constexpr int kTemporary = SQLITE_OPEN_READWRITE + SQLITE_OPEN_CREATE + SQLITE_OPEN_EXCLUSIVE +
                               SQLITE_OPEN_DELETEONCLOSE + SQLITE_OPEN_TEMP_JOURNAL;
    return owner->fallback->xOpen(owner->fallback, nullptr, file,
                                  name == nullptr ? flags : kTemporary, out_flags);
  }
  *reinterpret_cast<ImageFile*>(file) = {.base = {&kImageMethods}, .owner = owner};
  if (out_flags != nullptr) *out_flags = flags;
  return SQLITE_OK;
}

// An application's own collation is unknown here, and any order will do to read every row.
void invent_collation(void* owner, sqlite3* connection, int /*encoding*/, const char* name) {
  // For a database in UTF-16, SQLite also asks for its own two before it adapts them.
  if (sqlite3_stricmp(name, "NOCASE") == 0 || sqlite3_stricmp(name, "RTRIM") == 0) return;
  const auto compare = [](void* system, int a_size, const void* a, int b_size, const void* b) {
    static_cast<FileSystem*>(system)->has_guessed = true;
    return std::string_view(static_cast<const char*>(a), static_cast<std::size_t>(a_size))
        .compare({static_cast<const char*>(b), static_cast<std::size_t>(b_size)});
  };
  sqlite3_create_collation(connection, name, SQLITE_UTF8, owner, compare);
}

}  // namespace

ImageDatabase::ImageDatabase(std::unique_ptr<FileSystem> file_system, sqlite_api::Database database)
    : file_system_(std::move(file_system)), database_(std::move(database)) {}
ImageDatabase::ImageDatabase(ImageDatabase&& other) noexcept = default;
ImageDatabase::~ImageDatabase() = default;

Result<ImageDatabase> ImageDatabase::open(const store::Blob& image, const Job& job, Mode mode) {
  auto system = std::make_unique<FileSystem>(image, job);
  if (mode == Mode::kCopyOnWrite) system->stored_header = TRY(header_of(image, job.store));
  system->vfs = *system->fallback;
  system->vfs.szOsFile = std::max(system->vfs.szOsFile, int{sizeof(ImageFile)});
  system->vfs.zName = system->name.c_str();
  system->vfs.pAppData = system.get();
  system->vfs.xOpen = open_file;
  system->vfs.xDelete = always<SQLITE_OK>;
  system->vfs.xAccess = [](sqlite3_vfs* /*vfs*/, const char* /*name*/, int /*flags*/, int* exists) {
    *exists = 0;
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&system->vfs, 0);

  const int flags = mode == Mode::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  auto database = sqlite_api::Database::open("/" + system->name, flags, system->vfs.zName);
  if (!database) return Failure(system->store_error.value_or(database.error()));
  sqlite3_collation_needed(database->handle(), system.get(), invent_collation);
  const auto should_stop = [](void* owner) {
    return static_cast<FileSystem*>(owner)->stop.stop_requested() ? 1 : 0;
  };
  sqlite3_progress_handler(database->handle(), 10'000, should_stop, system.get());
  return ImageDatabase(std::move(system), std::move(*database));
}

Result<sqlite_api::Database> ImageDatabase::connect() const {
  return sqlite_api::Database::open("/" + file_system_->name, SQLITE_OPEN_READONLY,
                                    file_system_->vfs.zName);
}

Result<store::Blob> ImageDatabase::save(const Context& context) {
  return file_system_->overlay.save(context);
}

bool ImageDatabase::has_guessed_an_order() const {
  return std::exchange(file_system_->has_guessed, false);
}

Result<void> ImageDatabase::check_store() const {
  if (const auto& error = file_system_->store_error) return Failure(*error);
  return {};
}

}  // namespace agents::engines::sqlite
