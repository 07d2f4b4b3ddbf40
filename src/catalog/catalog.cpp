#include "catalog/catalog.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/read_only_state.hpp"
#include "base/text.hpp"
#include "catalog/recorder.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

// Format 1. Opening it adds the rest: see upgrade.cpp.
constexpr const char* kSchema = R"sql(
  PRAGMA journal_mode = WAL;
  BEGIN;
  CREATE TABLE IF NOT EXISTS types (name TEXT PRIMARY KEY, definition BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS resources (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    settings BLOB NOT NULL,
    sandbox_of TEXT NOT NULL,
    sandbox_base TEXT NOT NULL
  );
  CREATE TABLE IF NOT EXISTS checkpoints (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    created_ms INTEGER NOT NULL,
    automatic INTEGER NOT NULL,
    message TEXT NOT NULL,
    stored_bytes INTEGER NOT NULL
  );
  CREATE TABLE IF NOT EXISTS members (
    checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
    resource_id TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    handler TEXT NOT NULL,
    location TEXT NOT NULL,
    scope BLOB NOT NULL,
    manifest BLOB NOT NULL,
    PRIMARY KEY (checkpoint, resource_id)
  );
  CREATE INDEX IF NOT EXISTS members_by_resource ON members (resource_id, checkpoint);
  CREATE TABLE IF NOT EXISTS baselines (
    resource_id TEXT PRIMARY KEY REFERENCES resources ON DELETE CASCADE,
    manifest BLOB NOT NULL
  );
  CREATE TABLE IF NOT EXISTS steps (
    operation INTEGER NOT NULL,
    resource_id TEXT NOT NULL REFERENCES resources ON DELETE CASCADE,
    kind TEXT NOT NULL,
    before TEXT NOT NULL REFERENCES checkpoints (id) ON DELETE CASCADE,
    target TEXT NOT NULL,
    finish_command TEXT NOT NULL,
    state INTEGER NOT NULL,
    after BLOB,
    PRIMARY KEY (operation, resource_id)
  );
  CREATE INDEX IF NOT EXISTS steps_by_checkpoint ON steps (before);
  CREATE INDEX IF NOT EXISTS steps_by_state ON steps (state, resource_id);
  COMMIT;
)sql";

Result<sqlite_api::Database> connect(const fs::path& path) {
  auto shared = sqlite_api::Database::open_state(path);
  if (shared || !advises(shared.error(), Action::kFreeDiskSpace)) return shared;
  // Connections share a database through one more file. One that keeps it to itself needs none.
  sqlite_api::Database alone = TRY(sqlite_api::Database::open(path, SQLITE_OPEN_READWRITE));
  TRY(
      alone.run_script("PRAGMA busy_timeout = 60000; PRAGMA locking_mode = EXCLUSIVE;"
                       "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"));
  return alone;
}

Result<sqlite_api::Database> connect_for_reading(const fs::path& path) {
  sqlite_api::Database database = TRY(sqlite_api::open_state_for_reading(path));
  TRY(database.run("PRAGMA query_only = ON"));  // It may be a copy in memory.
  return database;
}

}  // namespace

Result<void> Catalog::create(const fs::path& path) {
  return TRY(sqlite_api::Database::open_state(path)).run_script(kSchema);
}

Catalog::Catalog(sqlite_api::Database database, const Home& home)
    : database_(std::move(database)), recorder_(std::make_shared<Recorder>(home)) {}

Result<Catalog> Catalog::open(const Home& home) {
  Catalog catalog = TRY(open_at(home.catalog(), home));
  std::ignore = catalog.catch_up();  // It can be read all the same, and a change tries again.
  return catalog;
}

Result<Catalog> Catalog::open_at(const fs::path& path, const Home& home) {
  const std::string headline = "cannot open the catalog " + quote(path.native());
  if (!TRY(examine(path))) return fail(ErrorCode::kDamaged, headline, "it is gone", kRepairHint);
  Catalog catalog(TRY(retitled(home.is_read_only() ? connect_for_reading(path) : connect(path),
                               headline, kRepairHint)),
                  home);
  TRY(retitled(catalog.database_.run("SELECT 1 FROM checkpoints LIMIT 0"), headline, kRepairHint));
  TRY(define_row_checksum(catalog.database_));
  TRY(catalog.recorder_->listen_to(catalog.database_));
  if (const auto upgraded = catalog.upgrade(); !upgraded) {
    catalog.unsealed_ = retitled(upgraded.error(), "cannot upgrade the catalog", kRepairHint);
  }
  return catalog;
}

Result<void> Catalog::transaction(const std::function<Result<void>()>& work) const {
  if (unsealed_) return Failure(*unsealed_);
  return recorder_->transaction(database_, work);
}

Result<void> Catalog::change(std::string_view sql, sqlite_api::Parameters parameters) const {
  return transaction([&] { return database_.run(sql, parameters); });
}

Result<void> Catalog::catch_up() const {
  return unsealed_ ? Result<void>() : recorder_->catch_up(database_);
}

Result<void> Catalog::compact_ledger() const {
  return recorder_->compact(database_);
}

}  // namespace agents::catalog
