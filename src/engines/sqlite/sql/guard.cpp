#include "engines/sqlite/sql/guard.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::engines::sqlite {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](auto each) { return equals_ignoring_case(name, each); });
}

bool pragma_only_reads(std::string_view name, bool has_argument) {
  if (has_argument) {
    return is_one_of(
        name, {"foreign_key_check", "foreign_key_list", "index_info", "index_list", "index_xinfo",
               "integrity_check", "quick_check", "table_info", "table_list", "table_xinfo"});
  }
  // Without an argument, all others report a setting.
  return !is_one_of(name, {"incremental_vacuum", "optimize", "wal_checkpoint"});
}

// Opening a virtual table prepares, without running them, writes to these. A user's own write to
// a table of such a name still meets sqlite3_stmt_readonly() and `query_only`.
bool is_prepared_by_virtual_tables(std::string_view table) {
  return table == "sqlite_master" || table.ends_with("_node") || table.ends_with("_rowid") ||
         table.ends_with("_parent");
}

bool only_reads(int action, std::string_view subject, const char* argument) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_FUNCTION: return true;
    case SQLITE_PRAGMA: return pragma_only_reads(subject, argument != nullptr);
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return is_prepared_by_virtual_tables(subject);
    default: return false;
  }
}

}  // namespace

Guard::Guard(const sqlite_api::Database& database, bool confined, std::vector<GuardedPath> guarded)
    : database_(database), confined_(confined), guarded_(std::move(guarded)) {
  // In some builds this function takes a pointer from SQL.
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  const auto authorize = [](void* guard, int action, const char* subject, const char* argument,
                            const char* schema, const char* view_or_trigger) {
    if (action == SQLITE_READ && view_or_trigger == nullptr && subject != nullptr &&
        argument != nullptr && !static_cast<Guard*>(guard)->may_read(subject, argument)) {
      return SQLITE_DENY;
    }
    const bool allowed = static_cast<Guard*>(guard)->allows(
        action, subject == nullptr ? "?" : subject, argument, schema);
    return allowed ? SQLITE_OK : SQLITE_DENY;
  };
  sqlite3_set_authorizer(database_.handle(), authorize, this);
}

Guard::~Guard() {
  sqlite3_set_authorizer(database_.handle(), nullptr, nullptr);
}

Result<void> Guard::set_intent(sql::Intent intent) {
  if (intent == intent_) return {};
  const sql::Intent previous = std::exchange(intent_, sql::Intent::kWrite);
  auto done = database_.run(intent == sql::Intent::kRead ? "PRAGMA query_only = ON"
                                                         : "PRAGMA query_only = OFF");
  intent_ = done ? intent : previous;
  return done;
}

Error Guard::explain(Error error) {
  if (refusal_) return *std::exchange(refusal_, std::nullopt);
  const bool refused = intent_ == sql::Intent::kRead && error.code == ErrorCode::kReadOnly;
  if (refused) return refuse_write().value();
  return error;
}

Failure Guard::refuse_write() {
  return fail(ErrorCode::kReadOnly, "a query can only read", {}, write_instead());
}

void Guard::forbid_commits() {
  sqlite3_commit_hook(database_.handle(), [](void* /*unused*/) { return 1; }, nullptr);
}

bool Guard::allows(int action, std::string_view subject, const char* argument, const char* schema) {
  if (intent_ == sql::Intent::kRead) return only_reads(action, subject, argument);
  // VACUUM attaches a nameless file, and VACUUM INTO attaches its target.
  const bool attaches = action == SQLITE_ATTACH && !subject.empty() && subject != ":memory:";
  const bool moves_files = action == SQLITE_PRAGMA && is_one_of(subject, {"temp_store_directory"});
  if (confined_ && (attaches || moves_files)) {
    refusal_ = {.code = ErrorCode::kPermissionDenied,
                .message = "SQL cannot reach beyond the database here",
                .hint = "leave out ATTACH and VACUUM INTO"};
    return false;
  }
  if (attaches) attached_.emplace(subject);
  const bool writes = action == SQLITE_INSERT || action == SQLITE_UPDATE ||
                      action == SQLITE_DELETE ||
                      (action == SQLITE_PRAGMA && !only_reads(action, subject, argument));
  return !writes || may_write_to(schema);
}

// A write also reads what its constraints need, and an empty name stands for counting rows.
bool Guard::may_read(std::string_view table, std::string_view column) {
  if (intent_ != sql::Intent::kRead || column.empty() || table.starts_with("sqlite_") ||
      table.starts_with("pragma_") ||
      hidden_.decide({}, sql::folded(table), sql::folded(column)) != true) {
    return true;
  }
  refusal_ = {.code = ErrorCode::kPermissionDenied,
              .message = "the column " + quote(std::string(table) + "." + std::string(column)) +
                         " is hidden",
              .hint = "name only the other columns"};
  return false;
}

// DDL counts too, as a write to the schema table.
bool Guard::may_write_to(const char* schema) {
  if (schema == nullptr || attached_.empty() || equals_ignoring_case(schema, "main")) return true;
  const char* file = sqlite3_db_filename(database_.handle(), schema);
  for (const GuardedPath& guard : guarded_) {
    if (file == nullptr || !is_within(file, guard.path)) continue;
    refusal_ = {.code = ErrorCode::kReadOnly,
                .message = "that would change " + guard.owner,
                .hint = "only read from it"};
    return false;
  }
  return true;
}

}  // namespace agents::engines::sqlite
