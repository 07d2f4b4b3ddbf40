// A new catalog from the ledger. Where that is damaged too, the old catalog's intact rows fill in.

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "catalog/catalog.hpp"
#include "catalog/recorder.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

constexpr std::array kDatabaseEndings = {"-wal", "-shm", ""};

Result<void> remove_database(const File& folder, const std::string& name) {
  for (const char* ending : kDatabaseEndings) TRY(remove_recursively(folder, name + ending));
  return {};
}

// It fails only if it cannot write.
Result<void> salvage(const sqlite_api::Database& damaged, RecordRows& rows) {
  RecordRows source(damaged);
  Result<void> written;
  for (std::size_t kind = 0; written && kind < kRecordKinds.size(); ++kind) {
    std::ignore = source.for_each_key(kind, [&](const RecordKey& key) {
      const auto record = source.read(key);
      if (record && source.is_intact(key).value_or(false)) written = rows.write(*record);
      return written;
    });
  }
  return written;
}

// The old files are kept if something in them may be missing from the new one.
Result<void> put_in_place(const fs::path& draft, const fs::path& path, bool keeps_old) {
  const File folder = TRY(open_folder(path.parent_path()));
  for (const char* ending : kDatabaseEndings) {
    const std::string old = path.native() + ending;
    if (!keeps_old || !TRY(examine(old))) continue;
    const std::string kept = path.native() + ".damaged" + ending;
    if (std::rename(old.c_str(), kept.c_str()) != 0) return cannot("rename", old);
  }
  TRY(remove_database(folder, path.filename()));
  TRY(folder.sync());  // The old log must never lie beside the new file.
  if (std::rename(draft.c_str(), path.c_str()) != 0) return cannot("replace", path.native());
  TRY(remove_database(folder, draft.filename()));
  return folder.sync();
}

}  // namespace

Result<bool> Catalog::rebuild(const Home& home) {
  TRY(home.require_writable());
  const FileLock turn = TRY(Recorder(home).lock());
  const fs::path draft = home.catalog().native() + ".new";
  TRY(remove_database(TRY(open_folder(home.root())), draft.filename()));
  const auto fill_draft = [&]() -> Result<bool> {
    const Result<Catalog> old = open_at(home.catalog(), home);
    const bool has_old = old && !old->unsealed_;
    const std::int64_t taken =
        has_old ? position_of(old->database_).value_or(LedgerPosition()).serial : 0;
    const Ledger ledger = TRY(Ledger::open(home.ledger(), true));
    const LedgerSurvey survey =
        TRY(ledger.read({}, UINT64_MAX, [](std::string_view) { return Result<void>(); }));
    if (!has_old && TRY(ledger.size()) == 0) {
      return fail(ErrorCode::kDamaged, "cannot rebuild the catalog", "there is no ledger",
                  "restore the state folder from a backup, or set AGENTS_HOME to a new one");
    }
    const bool is_complete = survey.is_whole && survey.newest >= taken;
    const bool old_is_newer = taken >= survey.newest;
    TRY(create(draft));
    const Catalog fresh = TRY(open_at(draft, home));
    if (fresh.unsealed_) return Failure(*fresh.unsealed_);
    TRY(fresh.recorder_->take_in(fresh.database_, [&](RecordRows& rows) -> Result<void> {
      if (has_old && !is_complete && !old_is_newer) TRY(salvage(old->database_, rows));
      TRY(ledger.read({}, UINT64_MAX, std::bind_front(&RecordRows::write, &rows)));
      if (has_old && !is_complete && old_is_newer) TRY(salvage(old->database_, rows));
      return {};
    }));
    TRY(fresh.recorder_->rewrite(fresh.database_, std::max(taken, survey.newest) + 1));
    TRY(fresh.database_.run("PRAGMA wal_checkpoint(TRUNCATE)"));
    return is_complete;
  };
  const bool is_complete = TRY(fill_draft());
  TRY(put_in_place(draft, home.catalog(), !is_complete));
  return is_complete;
}

}  // namespace agents::catalog
