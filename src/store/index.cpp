#include "store/index.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/read_only_state.hpp"
#include "store/room.hpp"

namespace agents::store {
namespace {

using sqlite_api::integer;

constexpr const char* kSchema = R"sql(
  PRAGMA journal_mode = WAL;
  CREATE TABLE packs (id INTEGER PRIMARY KEY, size INTEGER NOT NULL);
  CREATE TABLE chunks (
    id BLOB PRIMARY KEY,
    pack INTEGER NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE lost (id BLOB PRIMARY KEY) WITHOUT ROWID;
)sql";

// An index of state format 1 lacks them.
constexpr const char* kLaterTables = R"sql(
  CREATE TABLE IF NOT EXISTS checks
    (pack INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS holders (root BLOB NOT NULL UNIQUE, list BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS moves (id INTEGER PRIMARY KEY, count INTEGER NOT NULL);
)sql";

constexpr std::int64_t kListsOfHolders = 256;

// Temporary tables hide those of the same name.
constexpr const char* kPrivateTables = R"sql(
  CREATE TEMP TABLE packs (id INTEGER PRIMARY KEY, size INTEGER);
  CREATE TEMP TABLE checks (pack INTEGER PRIMARY KEY, stamp INTEGER, checksum INTEGER);
  CREATE TEMP TABLE lost (id BLOB PRIMARY KEY);
)sql";

Placement placement_in(const sqlite_api::Statement& row) {
  return {.pack = row.integer(0), .extent = {row.size(1), row.size(2)}};
}

}  // namespace

Index::Index(sqlite_api::Database database, sqlite_api::Statement find)
    : database_(std::move(database)), find_(std::move(find)) {}

Result<void> Index::build(const fs::path& path, PackFolder& packs) {
  const File folder = TRY(open_folder(path.parent_path()));
  const std::string name = path.filename();
  for (const char* leftover : {"-wal", "-shm", ".new", ".new-wal", ".new-shm", ".new-journal"}) {
    TRY(remove_recursively(folder, name + leftover));
  }
  const std::string draft = path.native() + ".new";
  TRY(TRY(sqlite_api::Database::open_state(draft)).run_script(kSchema));
  {
    Index index = TRY(open(draft));
    for (const auto& [pack, file] : TRY(packs.list())) {
      TRY(index.add_chunks(pack, file.size, TRY(packs.scan(pack))));
      TRY(index.set_unverified(true));
    }
    TRY(index.database_.run("PRAGMA wal_checkpoint(TRUNCATE)"));
  }
  for (const char* log : {".new-wal", ".new-shm"}) TRY(remove_recursively(folder, name + log));
  if (std::rename(draft.c_str(), path.c_str()) != 0) return cannot("create", path.native());
  return folder.sync();
}

Result<Index> Index::open(const fs::path& path) {
  sqlite_api::Database database = TRY(sqlite_api::Database::open_state(path));
  TRY(database.run_script(kLaterTables));
  return on(std::move(database));
}

Result<Index> Index::open_for_reading(const fs::path& path) {
  sqlite_api::Database database = TRY(sqlite_api::open_state_for_reading(path));
  TRY(database.run("BEGIN"));
  const bool has_checks =
      TRY(database.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'checks'")) != 0;
  TRY(database.run_script(kPrivateTables));
  TRY(database.run("INSERT INTO temp.packs SELECT * FROM main.packs"));
  TRY(database.run("INSERT INTO temp.lost SELECT * FROM main.lost"));
  if (has_checks) TRY(database.run("INSERT INTO temp.checks SELECT * FROM main.checks"));
  TRY(database.run("COMMIT"));
  return on(std::move(database));
}

Result<Index> Index::empty() {
  sqlite_api::Database database = TRY(sqlite_api::Database::open_temporary());
  for (const char* script : {kSchema, kLaterTables}) TRY(database.run_script(script));
  return on(std::move(database));
}

Result<Index> Index::open_frozen(const fs::path& path, bool read_only) {
  Index index = TRY(read_only ? sqlite_api::open_state_for_reading(path).and_then(on) : open(path));
  TRY(index.database_.run("PRAGMA cache_size = -4000"));
  TRY(index.database_.run("BEGIN"));
  return index;
}

Result<Index> Index::on(sqlite_api::Database database) {
  TRY(database.run("PRAGMA cache_size = -16000"));
  auto find = TRY(database.prepare("SELECT pack, start, length FROM chunks WHERE id = ?"));
  return Index(std::move(database), std::move(find));
}

bool Index::is_replaced() const {
  int moved = 0;
  sqlite3_file_control(database_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

Result<void> Index::check_structure() const {
  std::string verdict = TRY(database_.text("PRAGMA integrity_check(1)"));
  if (verdict == "ok") return {};
  return fail(ErrorCode::kDamaged, std::move(verdict));
}

void Index::shrink_log() {
  store::shrink_log(database_);
}

Result<std::optional<Placement>> Index::find(const Digest& id) {
  TRY(find_.bind({sqlite_api::Blob{id.view()}}));
  if (!TRY(find_.step())) return std::nullopt;
  const Placement placement = placement_in(find_);
  find_.reset();
  return placement;
}

Result<void> Index::for_each(
    const std::function<void(const Digest&, const Placement&)>& visit) const {
  return database_.for_each("SELECT pack, start, length, id FROM chunks", {}, [&](const auto& row) {
    visit(hash_from<Digest>(row.view(3)), placement_in(row));
  });
}

Result<std::map<PackId, std::uint64_t>> Index::pack_sizes() const {
  std::map<PackId, std::uint64_t> sizes;
  TRY(database_.for_each("SELECT id, size FROM packs", {},
                         [&](const auto& row) { sizes[row.integer(0)] = row.size(1); }));
  return sizes;
}

Result<void> Index::add_pack(PackId pack, const PackWriter& written, std::int64_t stamp) {
  return database_.transaction([&]() -> Result<void> {
    TRY(add_chunks(pack, written.size(), written.extents()));
    return set_check(pack, {stamp, written.checksum()});
  });
}

Result<void> Index::add_chunks(PackId pack, std::uint64_t size, const Extents& extents) {
  Placed sorted(extents.begin(), extents.end());
  // In key order, each page of the index is touched once.
  std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.first.view(); });
  return database_.transaction([&]() -> Result<void> {
    TRY(database_.run("INSERT OR REPLACE INTO packs VALUES (?, ?)", {pack, integer(size)}));
    auto insert = TRY(database_.prepare("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?)"));
    auto replace = TRY(database_.prepare("REPLACE INTO chunks VALUES (?, ?, ?, ?)"));
    bool has_moved = false;
    for (const auto& [id, extent] : sorted) {
      const sqlite_api::Blob name{id.view()};
      TRY(insert.run({name, pack, integer(extent.offset), integer(extent.length)}));
      if (sqlite3_changes(database_.handle()) > 0) continue;
      TRY(replace.run({name, pack, integer(extent.offset), integer(extent.length)}));
      has_moved = true;
    }
    if (has_moved) TRY(note_move());
    if (TRY(database_.integer("SELECT EXISTS (SELECT 1 FROM lost)")) == 0) return {};
    if (!has_moved) TRY(note_move());  // A lost one may have been in no pack.
    for (const auto& [id, extent] : sorted) TRY(mark_found(id));
    return {};
  });
}

Result<void> Index::remove_chunks(const std::vector<Digest>& ids) {
  auto remove = TRY(database_.prepare("DELETE FROM chunks WHERE id = ?"));
  return change_in_batches(database_, ids.size(), [&](std::size_t i) {
    return remove.run({sqlite_api::Blob{ids[i].view()}});
  });
}

Result<std::set<PackId>> Index::used_packs() const {
  std::set<PackId> used;
  TRY(database_.for_each("SELECT DISTINCT pack FROM chunks", {},
                         [&](const auto& row) { used.insert(row.integer(0)); }));
  return used;
}

Result<void> Index::remove_packs(const std::vector<PackId>& unused) {
  return change_in_batches(database_, unused.size(), [&](std::size_t i) -> Result<void> {
    TRY(database_.run("DELETE FROM packs WHERE id = ?", {unused[i]}));
    return database_.run("DELETE FROM checks WHERE pack = ?", {unused[i]});
  });
}

Result<std::optional<PublishedPack>> Index::published(PackId pack) const {
  std::optional<PublishedPack> found;
  const auto take = [&](const sqlite_api::Statement& row) {
    found = {.size = row.size(0)};
    if (!row.is_null(1)) found->check = {row.integer(1), row.integer(2)};
  };
  TRY(database_.for_each(
      "SELECT size, stamp, checksum FROM packs LEFT JOIN checks ON pack = id WHERE id = ?", {pack},
      take));
  return found;
}

Result<void> Index::set_check(PackId pack, const PackCheck& check) {
  return database_.run("INSERT OR REPLACE INTO checks VALUES (?, ?, ?)",
                       {pack, check.stamp, check.checksum});
}

Result<std::int64_t> Index::moves() const {
  return database_.integer("SELECT count FROM moves");
}

Result<void> Index::note_move() {
  return database_.run_script(
      "INSERT INTO moves VALUES (0, 1) ON CONFLICT DO UPDATE SET count = count + 1;"
      "DELETE FROM holders");
}

// A list starts with its own fingerprint, since a wrong one would hide a pack.
Result<std::optional<Holders>> Index::holders_of(const Digest& root) const {
  auto row = TRY(database_.prepare("SELECT list FROM holders WHERE root = ?",
                                   {sqlite_api::Blob{root.view()}}));
  if (!TRY(row.step())) return std::nullopt;
  const std::string_view bytes = row.view(0);
  const std::string_view list = bytes.substr(std::min(bytes.size(), sizeof(Fingerprint)));
  if (!bytes.starts_with(Fingerprint::of(list).view())) return std::nullopt;
  Decoder in(list);
  Holders holders{.exact_count = in.number()};
  while (!in.at_end()) holders.packs.insert(static_cast<PackId>(in.number()));
  return holders;
}

Result<void> Index::set_holders(const Digest& root, const Holders& holders, std::int64_t moves) {
  Encoder list;
  list.number(holders.exact_count);
  for (const PackId pack : holders.packs) list.number(static_cast<std::uint64_t>(pack));
  const std::string bytes = std::string(Fingerprint::of(list.bytes()).view()) + list.bytes();
  return database_.transaction([&]() -> Result<void> {
    if (TRY(this->moves()) != moves) return {};
    TRY(database_.run("REPLACE INTO holders VALUES (?, ?)",
                      {sqlite_api::Blob{root.view()}, sqlite_api::Blob{bytes}}));
    return database_.run("DELETE FROM holders WHERE rowid <= last_insert_rowid() - ?",
                         {kListsOfHolders});
  });
}

Result<void> Index::unsynced_transaction(const std::function<Result<void>()>& work) {
  TRY(database_.run("PRAGMA synchronous = NORMAL"));
  auto done = database_.transaction(work);
  TRY(database_.run("PRAGMA synchronous = FULL"));
  return done;
}

Result<bool> Index::is_unverified() const {
  return TRY(database_.integer("PRAGMA user_version")) != 0;
}

Result<void> Index::set_unverified(bool unverified) {
  return database_.run(unverified ? "PRAGMA user_version = 1" : "PRAGMA user_version = 0");
}

Result<DigestSet> Index::lost() const {
  DigestSet ids;
  TRY(database_.for_each("SELECT id FROM lost", {},
                         [&](const auto& row) { ids.insert(hash_from<Digest>(row.view(0))); }));
  return ids;
}

Result<void> Index::mark_lost(const Digest& id) {
  return database_.run("INSERT OR IGNORE INTO lost VALUES (?)", {sqlite_api::Blob{id.view()}});
}

Result<void> Index::mark_found(const Digest& id) {
  return database_.run("DELETE FROM lost WHERE id = ?", {sqlite_api::Blob{id.view()}});
}

Result<void> Index::mark_all_found(PackId pack) {
  return database_.run(
      "DELETE FROM lost WHERE (SELECT pack FROM chunks WHERE chunks.id = lost.id) = ?", {pack});
}

Result<void> Index::mark_cut(PackId pack, std::uint64_t size) {
  return database_.transaction([&]() -> Result<void> {
    TRY(database_.run(
        "INSERT OR IGNORE INTO lost SELECT id FROM chunks WHERE pack = ? AND start + length > ?",
        {pack, integer(size)}));
    return database_.run("UPDATE packs SET size = ? WHERE id = ?", {integer(size), pack});
  });
}

}  // namespace agents::store
