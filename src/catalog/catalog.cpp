#include "catalog/catalog.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/read_only_state.hpp"
#include "base/text.hpp"

namespace agents::catalog {
namespace {

// Format 1. Opening it adds the rest: see upgrade.cpp and seals.cpp.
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

Result<Catalog> Catalog::open(const fs::path& path, bool read_only) {
  const std::string headline = "cannot open the catalog " + quote(path.native());
  // An empty one in its place would make gc take every pack for garbage.
  if (!TRY(examine(path))) return fail(ErrorCode::kDamaged, headline, "it is gone", kRepairHint);
  auto database =
      TRY(retitled(read_only ? connect_for_reading(path) : connect(path), headline, kRepairHint));
  TRY(retitled(database.run("SELECT 1 FROM checkpoints LIMIT 0"), headline, kRepairHint));
  Catalog catalog(std::move(database));
  if (const auto kept = catalog.keep_seals(); !kept) {
    catalog.unsealed_ = retitled(kept.error(), "cannot upgrade the catalog", kRepairHint);
  }
  return catalog;
}

}  // namespace agents::catalog
