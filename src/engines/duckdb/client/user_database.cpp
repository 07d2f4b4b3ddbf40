#include "engines/duckdb/client/user_database.hpp"

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

Failure not_a_database(const fs::path& path, std::string cause) {
  return fail(ErrorCode::kDamaged, quote(path.native()) + " is not a DuckDB database",
              std::move(cause),
              "check the path" + next_step(Action::kLog, "if the file was overwritten, see"));
}

bool has_wal(const fs::path& path) {
  const auto wal = examine(path.native() + std::string(kLogs.front())).value_or(std::nullopt);
  return wal && wal->st_size > 0;
}

bool is_blank(const fs::path& path) {
  std::error_code ignored;
  return fs::file_size(path, ignored) == kHeadersSize && !has_wal(path);
}

// DuckDB would take some other files for data to read, or fetch an extension for them.
Result<void> check_is_database(const LockedFile& locked, Use use) {
  const fs::path& path = locked.path();
  if (const File* file = locked.file()) {
    if (is_database(*file)) return {};
    return not_a_database(path, "it does not start with DuckDB's header");
  }
  if (use == Use::kRead) {
    return fail(ErrorCode::kNotFound, quote(path.native()) + " does not exist", {},
                "check the path" + next_step(Action::kLog, "if the file was deleted, see"));
  }
  // DuckDB would delete that WAL, which may be all that is left of recent transactions.
  if (has_wal(path)) return not_a_database(path, "only its WAL is left");
  return {};
}

// No folder: DuckDB could create files in it, and knows of nothing hidden there.
std::string files_to_allow(const HandlerConfig& config) {
  std::vector<std::string> files;
  for (const ReadableFolder& each : config.readable) {
    std::error_code ignored;
    if (!each.path.empty() && each.hidden.empty() && !fs::is_directory(each.path, ignored) &&
        is_utf8(each.path.native())) {
      files.push_back(literal(each.path.native()));
    }
  }
  return join(files, ", ");
}

Result<std::unique_ptr<UserDatabase>> try_open(const fs::path& path, const fs::path& scratch,
                                               Use use) {
  LockedFile file = TRY(LockedFile::try_open(path, use));
  TRY(check_is_database(file, use));
  const bool created = file.file() == nullptr;
  if (use == Use::kWrite) file.hand_over();
  auto opened = Instance::open(path, scratch,
                               {{"access_mode", use == Use::kWrite ? "read_write" : "read_only"}});
  // DuckDB cannot replay every WAL without writing.
  const Advice hint =
      use == Use::kRead && has_wal(path)
          ? on_command_line(
                "fold the WAL that a program left behind: agents resource write NAME --data "
                "CHECKPOINT")
          : "check the file and its folder" +
                next_step(Action::kLog, "if it is damaged, find a checkpoint with");
  Instance instance = TRY(retitled(std::move(opened), "cannot open " + quote(path.native()), hint));
  return std::make_unique<UserDatabase>(std::move(file), std::move(instance), created);
}

}  // namespace

Result<std::unique_ptr<UserDatabase>> UserDatabase::open(const HandlerConfig& config, Use use,
                                                         const Context& context) {
  const fs::path path = TRY(database_path(config));
  auto database = TRY(while_busy(config.lock_timeout, context,
                                 [&] { return try_open(path, config.scratch, use); }));
  TRY(database->set_up(use, config));
  return database;
}

Result<void> UserDatabase::set_up(Use use, const HandlerConfig& config) {
  // No row arrives until this buffer is full.
  TRY(instance_.run("SET streaming_buffer_size = '32KB'"));
  if (use == Use::kWrite) {
    TRY(instance_.run("PRAGMA disable_checkpoint_on_shutdown"));
    // Otherwise a large insert writes blocks before its commit. Older versions lack the setting.
    std::ignore = instance_.run("SET enable_optimistic_write = false");
  }
  if (config.confined) {
    if (const std::string files = files_to_allow(config); !files.empty()) {
      TRY(instance_.run("SET allowed_paths = [" + files + "]"));
    }
    std::ignore = instance_.run(
        "SET allowed_configs = ['Calendar', 'TimeZone', 'auto_checkpoint_skip_wal_threshold',"
        " 'checkpoint_threshold', 'default_null_order', 'default_order',"
        " 'integer_division', 'memory_limit', 'preserve_insertion_order', 'threads']");
    TRY(
        instance_.run("SET allow_persistent_secrets = false; SET enable_external_access = false;"
                      " SET lock_configuration = true"));
  }
  name_ = text_in(TRY(instance_.value("SELECT system.main.current_database()")));
  return {};
}

// A commit that is followed by a checkpoint skips the WAL. Older versions lack the second setting.
Result<void> UserDatabase::bypass_wal() const {
  std::ignore = instance_.run("SET auto_checkpoint_skip_wal_threshold = 0");
  return instance_.run("SET checkpoint_threshold = '0B'");
}

Result<const LockedFile*> UserDatabase::files() {
  if (created_ && !committed_ && is_blank(path())) return nullptr;
  TRY(file_.reopen());
  return &file_;
}

void UserDatabase::fold_wal() const {
  if (committed_ && may_fold_) std::ignore = instance_.run("CHECKPOINT " + kDialect.quote(name_));
}

UserDatabase::~UserDatabase() {
  // Should that fail, what was committed stays in the WAL.
  if (committed_ && may_fold_) std::ignore = instance_.run("PRAGMA enable_checkpoint_on_shutdown");
  // A script that failed leaves no empty database where there was none.
  if (created_ && !committed_ && is_blank(path())) std::ignore = file_.remove();
}

}  // namespace agents::engines::duckdb
