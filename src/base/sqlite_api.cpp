#include "base/sqlite_api.hpp"

#include <sqlite3.h>

#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "base/read_only_state.hpp"

namespace agents::sqlite_api {
namespace {

constexpr int kStateBusyTimeoutMs = 60'000;

struct Bind {
  sqlite3_stmt* statement;
  int index;

  // A null pointer would bind NULL, not an empty value.
  static const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.begin(); }

  int operator()(std::nullptr_t) const { return sqlite3_bind_null(statement, index); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, index, value); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, start_of(text), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, start_of(blob.bytes), blob.bytes.size(), nullptr);
  }
};

ErrorCode code_of(int result_code) {
  switch (result_code % 256) {  // The primary code is the low byte.
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL: return ErrorCode::kBusy;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return ErrorCode::kDamaged;
    case SQLITE_INTERRUPT: return ErrorCode::kCancelled;
    case SQLITE_AUTH:
    case SQLITE_READONLY: return ErrorCode::kReadOnly;
    case SQLITE_PERM: return ErrorCode::kPermissionDenied;
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR: return ErrorCode::kIo;
    default: return ErrorCode::kEngine;
  }
}

// A reader that cannot write the log's index is turned away while a writer is setting that up.
bool is_too_early(sqlite3* connection) {
  const int reason = sqlite3_extended_errcode(connection);
  return (reason == SQLITE_READONLY_RECOVERY || reason == SQLITE_READONLY_CANTINIT) &&
         is_read_only_state(connection);
}

// `call` gives one of SQLite's result codes.
template <class Call>
int with_patience(sqlite3* connection, Call call) {
  constexpr int kMostPauses = 5000;
  int result = call();
  for (int pauses = 0;
       result == SQLITE_READONLY && pauses < kMostPauses && is_too_early(connection); ++pauses) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    result = call();
  }
  return result;
}

}  // namespace

Failure last_error(sqlite3* connection) {
  const int result_code = sqlite3_errcode(connection);
  if (result_code == SQLITE_READONLY && is_read_only_state(connection)) return read_only_state();
  // SQLite says "disk is full" only of some writes. The number may be stale for other errors.
  const int error_number = sqlite3_system_errno(connection);
  if (code_of(result_code) == ErrorCode::kIo &&
      (error_number == ENOSPC || error_number == EDQUOT)) {
    return os_failure(error_number, sqlite3_errmsg(connection));
  }
  return error_from(result_code, sqlite3_errmsg(connection));
}

Failure error_from(int result_code, std::string message) {
  if (result_code == SQLITE_FULL) return os_failure(ENOSPC, std::move(message));
  const ErrorCode code = code_of(result_code);
  if (code != ErrorCode::kBusy) return fail(code, std::move(message));
  return fail(code, std::move(message), "another connection holds a lock on it",
              "let that connection finish and try again" +
                  on_command_line("or wait longer with --lock-timeout"));
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const {
  sqlite3_finalize(handle);
}

Result<void> Statement::bind(Parameters parameters) {
  reset();
  int index = 0;
  for (const Parameter& parameter : parameters) {
    if (std::visit(Bind{handle(), ++index}, parameter) != SQLITE_OK) {
      return last_error(sqlite3_db_handle(handle()));
    }
  }
  return {};
}

// NOLINTNEXTLINE(readability-make-member-function-const): it moves the statement on.
Result<bool> Statement::step() {
  const int result =
      with_patience(sqlite3_db_handle(handle()), [&] { return sqlite3_step(handle()); });
  if (result == SQLITE_ROW || result == SQLITE_DONE) return result == SQLITE_ROW;
  return last_error(sqlite3_db_handle(handle()));
}

Result<void> Statement::run(Parameters parameters) {
  TRY(bind(parameters));
  while (TRY(step())) {
  }
  return {};
}

void Statement::reset() {  // NOLINT(readability-make-member-function-const)
  sqlite3_reset(handle());
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle(), column);
}

std::uint64_t Statement::size(int column) const {
  return static_cast<std::uint64_t>(integer(column));
}

std::string_view Statement::view(int column) const {
  // Asking for text as a blob would give UTF-16 in a database of that encoding.
  const void* start = sqlite3_column_type(handle(), column) == SQLITE_BLOB
                          ? sqlite3_column_blob(handle(), column)
                          : sqlite3_column_text(handle(), column);
  return {static_cast<const char*>(start),
          static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

void Database::Close::operator()(sqlite3* handle) const {
  sqlite3_close_v2(handle);
}

Result<Database> Database::open(const std::string& path, int flags, const char* vfs) {
  // Left to the first open, two threads would both write SQLite's table of mutex functions.
  [[maybe_unused]] static const int kInitialized = sqlite3_initialize();
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, vfs);
  Database database(handle);
  if (result == SQLITE_OK) return database;
  if (const int error_number = sqlite3_system_errno(handle)) {
    return os_failure(error_number, "cannot open '" + path + "'");
  }
  return last_error(handle);
}

Result<Database> Database::open_state(const std::string& path) {
  // SQLite would create the file with mode 0644. mknod() opens no descriptor, whose closing would
  // drop the locks of this process's other connections.
  if (::mknod(path.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST) {
    return cannot("create", path);
  }
  Database database = TRY(open(path, SQLITE_OPEN_READWRITE));
  sqlite3_busy_timeout(database.handle(), kStateBusyTimeoutMs);
  // The log's files stay, for open_state_for_reading(). With a limit, the log is left empty.
  int persists = 1;
  sqlite3_file_control(database.handle(), "main", SQLITE_FCNTL_PERSIST_WAL, &persists);
  TRY(database.run_script(
      "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST;"
      "PRAGMA journal_size_limit = 67108864"));
  return database;
}

Result<Database> Database::open_temporary() {
  return open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

Result<Statement> Database::prepare(std::string_view sql, Parameters parameters) const {
  sqlite3_stmt* prepared = nullptr;
  const int result = with_patience(handle(), [&] {
    return sqlite3_prepare_v2(handle(), sql.begin(), static_cast<int>(sql.size()), &prepared,
                              nullptr);
  });
  if (result != SQLITE_OK) return last_error(handle());
  Statement statement(prepared);
  TRY(statement.bind(parameters));
  return statement;
}

Result<void> Database::run_script(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return {};
  return last_error(handle());
}

Result<void> Database::run(std::string_view sql, Parameters parameters) const {
  return TRY(prepare(sql)).run(parameters);
}

Result<void> Database::for_each(std::string_view sql, Parameters parameters,
                                const std::function<void(const Statement&)>& visit) const {
  Statement statement = TRY(prepare(sql, parameters));
  while (TRY(statement.step())) visit(statement);
  return {};
}

Result<std::int64_t> Database::integer(std::string_view sql, Parameters parameters) const {
  Statement statement = TRY(prepare(sql, parameters));
  return TRY(statement.step()) ? statement.integer(0) : 0;
}

Result<std::string> Database::text(std::string_view sql, Parameters parameters) const {
  Statement statement = TRY(prepare(sql, parameters));
  return TRY(statement.step()) ? statement.text(0) : std::string();
}

Result<void> Database::transaction(const std::function<Result<void>()>& work) const {
  if (sqlite3_get_autocommit(handle()) == 0) return work();
  TRY(run("BEGIN IMMEDIATE"));
  auto done = without_exceptions(work).and_then([&] { return run("COMMIT"); });
  if (!done) sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  return done;
}

}  // namespace agents::sqlite_api
