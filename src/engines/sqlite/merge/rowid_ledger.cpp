#include "engines/sqlite/merge/rowid_ledger.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/merge/differences.hpp"

namespace agents::engines::sqlite {
namespace {

enum LedgerStatement : std::size_t { kNoteChange, kNoteRow, kFindStaying, kFindGoing, kForget };

std::string fields_at(std::string_view line, const std::vector<std::size_t>& places) {
  const std::vector<std::string_view> fields = split(line, '\t');
  std::string chosen;
  for (const std::size_t at : places) chosen.append(fields.at(at)).push_back('\t');
  return chosen;
}

std::string print_of(Role role, std::string_view content) {
  return static_cast<char>(role) + std::string(Fingerprint::of(content).view());
}

}  // namespace

Result<RowidLedger> RowidLedger::open(ImageSource& source,
                                      const std::vector<rows::MergedColumn>& columns,
                                      const Context& context) {
  RowidLedger ledger(TRY(sqlite_api::Database::open_temporary()));
  std::size_t place = 0;
  for (const rows::MergedColumn& column : columns) {
    if (!column.kept || !column.definition().stored) continue;
    if (column.has_field(Role::kTheirs)) {
      ledger.in_theirs_.push_back(column.place.theirs);
      ledger.in_result_.push_back(place);
    }
    ++place;
  }
  TRY(ledger.prepare());
  TRY(ledger.note_changes(source, context));
  return ledger;
}

Result<void> RowidLedger::prepare() {
  TRY(database_.run_script(
      "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; BEGIN;"
      "CREATE TABLE changed (id INTEGER PRIMARY KEY);"
      "CREATE TABLE ids (print, goes, id, PRIMARY KEY (print, goes, id)) WITHOUT ROWID"));
  for (const char* text :
       {"INSERT INTO changed VALUES (?)", "INSERT INTO ids VALUES (?1, ?3 AND ?2 IN changed, ?2)",
        "SELECT goes, id FROM ids WHERE print = ? ORDER BY goes, id LIMIT 1",
        "SELECT goes, id FROM ids WHERE print = ? ORDER BY goes DESC, id DESC LIMIT 1",
        "DELETE FROM ids WHERE print = ? AND goes = ? AND id = ?"}) {
    statements_.push_back(TRY(database_.prepare(text)));
  }
  return {};
}

Result<void> RowidLedger::note_changes(ImageSource& source, const Context& context) {
  const Table& base = source.table(Role::kBase);
  const Table& theirs = source.table(Role::kTheirs);
  if (theirs.rowid.empty()) return {};
  const auto note_theirs = [&](const TableRow& row) {
    return note(Role::kTheirs, fields_at(row.line, in_theirs_), row);
  };
  if (!source.has_base() || base.rowid.empty()) {
    return for_each_row(theirs, all_rowids(), note_theirs);
  }
  return for_each_difference(
      base, theirs, TRY(source.ranges(rows::TableSource::Extent::kIncoming)),
      [&](const TableRow* before, const TableRow* after) -> Result<void> {
        if (before != nullptr) TRY(statements_[kNoteChange].run({before->rowid.value_or(0)}));
        return after == nullptr ? Result<void>() : note_theirs(*after);
      },
      context);
}

Result<void> RowidLedger::note_ours(const TableRow& row) {
  return note(Role::kOurs, row.line, row);
}

Result<std::optional<std::int64_t>> RowidLedger::take_ours(std::string_view line, bool goes) {
  return take(Role::kOurs, line, goes);
}

Result<std::optional<std::int64_t>> RowidLedger::take_theirs(std::string_view merged) {
  return take(Role::kTheirs, fields_at(merged, in_result_), false);
}

Result<void> RowidLedger::note(Role role, std::string_view content, const TableRow& row) {
  if (!row.rowid) return {};
  return statements_[kNoteRow].run({sqlite_api::Blob{print_of(role, content)}, *row.rowid,
                                    std::int64_t{role == Role::kOurs ? 1 : 0}});
}

Result<std::optional<std::int64_t>> RowidLedger::take(Role role, std::string_view content,
                                                      bool goes) {
  const std::string print = print_of(role, content);
  sqlite_api::Statement& find = statements_[goes ? kFindGoing : kFindStaying];
  TRY(find.bind({sqlite_api::Blob{print}}));
  if (!TRY(find.step())) return std::nullopt;
  const std::int64_t was_changed = find.integer(0);
  const std::int64_t rowid = find.integer(1);
  find.reset();
  TRY(statements_[kForget].run({sqlite_api::Blob{print}, was_changed, rowid}));
  return rowid;
}

}  // namespace agents::engines::sqlite
