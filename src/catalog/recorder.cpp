#include "catalog/recorder.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

using sqlite_api::Database;

Result<void> set_position(const Database& database, const LedgerPosition& position) {
  return database.run("INSERT OR REPLACE INTO ledger VALUES (1, ?, ?, ?)",
                      {position.serial, sqlite_api::integer(position.size), position.checksum});
}

bool is_in_transaction(const Database& database) {
  return sqlite3_get_autocommit(database.handle()) == 0;
}

Result<void> skip_record(std::string_view /*record*/) {
  return {};
}

// Whether the ledger is as it should be, and mostly records that count. It holds no writer up.
Result<bool> compare_with_ledger(const Database& database, const fs::path& path) {
  const LedgerPosition end = TRY(position_of(database));
  std::map<RecordKey, Fingerprint> records;
  std::uint64_t all_bytes = 0;
  const auto note = [&](std::string_view record) -> Result<void> {
    all_bytes += record.size();
    const RecordKey key = TRY(RecordKey::of(record));
    records[key] = Fingerprint::of(record);
    if (record == key.tombstone()) records.erase(key);
    return {};
  };
  const LedgerSurvey survey = TRY(TRY(Ledger::open(path, true)).read({}, end.size, note));
  if (!survey.is_whole || survey.sound != end) return false;
  bool agree = true;
  std::uint64_t live_bytes = 0;
  TRY(RecordRows(database).read_all([&](std::string_view record) -> Result<void> {
    live_bytes += record.size();
    const auto twin = records.extract(TRY(RecordKey::of(record)));
    agree = agree && !twin.empty() && twin.mapped() == Fingerprint::of(record);
    return {};
  }));
  if (!agree || !records.empty()) return damaged_catalog("it differs from the ledger");
  return all_bytes <= 2 * live_bytes;
}

}  // namespace

Result<LedgerPosition> position_of(const Database& database) {
  auto row = TRY(database.prepare("SELECT serial, size, checksum FROM ledger"));
  if (!TRY(row.step())) return LedgerPosition();
  return LedgerPosition{row.integer(0), row.size(1), row.integer(2)};
}

Result<void> Recorder::listen_to(const Database& database) {
  if (sqlite3_create_function(database.handle(), kRowChanged, 3, SQLITE_UTF8 | SQLITE_INNOCUOUS,
                              this, on_row_changed, nullptr, nullptr) == SQLITE_OK) {
    return {};
  }
  return sqlite_api::last_error(database.handle());
}

void Recorder::on_row_changed(sqlite3_context* call, int count, sqlite3_value** values) {
  Recorder& recorder = *static_cast<Recorder*>(sqlite3_user_data(call));
  if (!recorder.is_expecting_changes_) {
    sqlite3_result_error(call, "the ledger would miss this change", -1);
    return;
  }
  const std::span arguments(values, static_cast<std::size_t>(count));
  const auto noted = without_exceptions([&]() -> Result<void> {
    const auto kind = static_cast<std::size_t>(sqlite3_value_int64(arguments[0]));
    recorder.changed_.insert(RecordKey::of(kind, arguments[1]));
    return {};
  });
  if (!noted) sqlite3_result_error_nomem(call);
  if (sqlite3_value_int(arguments[2]) == 0) recorder.overwrote_damage_ = true;
}

Result<void> Recorder::transaction(const Database& database,
                                   const std::function<Result<void>()>& work) {
  if (is_in_transaction(database)) return work();
  TRY(home_.require_writable());
  const FileLock turn = TRY(lock());
  const LedgerPosition end = TRY(align(database));
  const Ledger ledger = TRY(Ledger::open(home_.ledger(), false));
  changed_.clear();
  overwrote_damage_ = false;
  is_expecting_changes_ = true;
  auto done = database.transaction(
      [&] { return work().and_then([&] { return record(database, ledger, end); }); });
  is_expecting_changes_ = false;
  // If this fails too, the change counts, as after a kill.
  if (!done && !ledger.ends_at(end).value_or(false)) std::ignore = ledger.cut(end.size);
  return done;
}

Result<void> Recorder::record(const Database& database, const Ledger& ledger,
                              const LedgerPosition& end) {
  if (changed_.empty()) return {};
  RecordRows rows(database);
  const auto changed_records = [&](const RecordSink& sink) -> Result<void> {
    for (const RecordKey& key : changed_) {
      // It would replace the good copy.
      if (overwrote_damage_ || !TRY(rows.is_intact(key))) {
        return damaged_catalog("a record that has to be changed is not as it was written");
      }
      TRY(sink(TRY(rows.read(key))));
    }
    return {};
  };
  return set_position(database, TRY(ledger.append(end, changed_records)));
}

Result<void> Recorder::catch_up(const Database& database) {
  if (home_.is_read_only() || is_in_transaction(database)) return {};
  const LedgerPosition taken = TRY(position_of(database));
  if (TRY(TRY(Ledger::open(home_.ledger(), true)).ends_at(taken))) return {};
  const FileLock turn = TRY(lock());
  TRY(align(database));
  return {};
}

Result<LedgerPosition> Recorder::align(const Database& database) {
  const LedgerPosition taken = TRY(position_of(database));
  const Ledger ledger = TRY(Ledger::open(home_.ledger(), false));
  if (TRY(ledger.ends_at(taken))) return taken;
  const LedgerPosition from = TRY(ledger.passes(taken)) ? taken : LedgerPosition();
  const LedgerSurvey survey = TRY(ledger.read(from, UINT64_MAX, skip_record));
  const bool is_behind = survey.sound.size == 0 || survey.sound.serial < taken.serial;
  // A power cut can leave holes in the last commit, which nobody has been told of.
  if (survey.newest > (is_behind ? taken.serial : survey.sound.serial + 1)) {
    return damaged_catalog("it lacks what a damaged part of the ledger holds");
  }
  if (is_behind) {
    TRY(check_whole_file(database));
    TRY(rewrite(database, std::max<std::int64_t>(taken.serial, 1)));
    return position_of(database);
  }
  TRY(ledger.cut(survey.sound.size));  // This also syncs what its writer may not have.
  if (survey.sound.serial == taken.serial) {
    TRY(set_position(database, survey.sound));
    return survey.sound;
  }
  TRY(take_in(database, [&](RecordRows& rows) -> Result<void> {
    if (from.size == 0) TRY(rows.remove_all());
    TRY(ledger.read(from, survey.sound.size, std::bind_front(&RecordRows::write, &rows)));
    return set_position(database, survey.sound);
  }));
  return survey.sound;
}

Result<void> Recorder::take_in(const Database& database,
                               const std::function<Result<void>(RecordRows&)>& work) {
  // The records say what has gone with what, and come in any order.
  TRY(database.run_script("PRAGMA foreign_keys = OFF; PRAGMA recursive_triggers = ON"));
  ++replays_;
  is_expecting_changes_ = true;
  auto done = database.transaction([&]() -> Result<void> {
    RecordRows rows(database);
    TRY(work(rows));
    TRY(database.run("DELETE FROM baselines"));  // Their chunks may have been collected.
    return rows.remove_orphans();
  });
  is_expecting_changes_ = false;
  TRY(database.run_script("PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = OFF"));
  return done;
}

Result<void> Recorder::audit(const Database& database) {
  TRY(catch_up(database));
  TRY(database.run("BEGIN"));
  const auto is_tidy =
      without_exceptions([&] { return compare_with_ledger(database, home_.ledger()); });
  TRY(database.run("COMMIT"));
  if (TRY(is_tidy) || home_.is_read_only()) return {};
  auto rewritten = compact(database);
  if (!rewritten && advises(rewritten.error(), Action::kFreeDiskSpace)) return {};
  return rewritten;
}

Result<void> Recorder::compact(const Database& database) {
  const FileLock turn = TRY(lock());
  return rewrite(database, TRY(align(database)).serial);
}

Result<void> Recorder::rewrite(const Database& database, std::int64_t serial) const {
  return database.transaction([&]() -> Result<void> {
    RecordRows rows(database);
    const auto all_records = std::bind_front(&RecordRows::read_all, &rows);
    return set_position(database, TRY(Ledger::replace(home_.ledger(), serial, all_records)));
  });
}

Result<FileLock> Recorder::lock() const {
  return FileLock::acquire(home_.lock("ledger"), FileLock::Mode::kExclusive, "the ledger", {});
}

}  // namespace agents::catalog
