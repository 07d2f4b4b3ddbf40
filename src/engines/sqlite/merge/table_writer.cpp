#include "engines/sqlite/merge/table_writer.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"

namespace agents::engines::sqlite {
namespace {

sqlite_api::Parameter parameter_for(std::optional<std::int64_t> rowid) {
  return rowid ? sqlite_api::Parameter(*rowid) : nullptr;
}

bool has_refused_a_row(const sqlite_api::Database& database) {
  const int code = sqlite3_errcode(database.handle());
  return code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH;
}

}  // namespace

Result<TableWriter> TableWriter::open(Draft& draft, const std::string& key,
                                      const StoredTable& table) {
  return TableWriter(draft, draft.edits[key], TRY(draft.describe(table)));
}

Result<void> TableWriter::remove(std::optional<std::int64_t> rowid, std::string_view line) {
  if (!remove_) {
    const std::string address = table_.has_rowid ? kDialect.quote(table_.rowid) + " = ?"
                                                 : table_.key_equals({key_places_.size(), "?"});
    remove_ = TRY((*draft_)->prepare("DELETE FROM " + table_.sql_name() + " WHERE " + address));
  }
  const std::vector<std::string_view> fields = split(line, '\t');
  if (table_.key_is_rowid) rowid = parse_integer(fields.at(key_places_.front()).substr(1));
  TRY(remove_->bind({parameter_for(rowid)}));
  for (std::size_t at = 0; !table_.has_rowid && at < key_places_.size(); ++at) {
    TRY(bind_field(*remove_, static_cast<int>(at) + 1, fields.at(key_places_[at])));
  }
  TRY(remove_->step());
  edits_->removed.add(rowid);
  if (sqlite3_changes64((*draft_)->handle()) == 1) return {};
  return fail(ErrorCode::kEngine, "one of its rows cannot be found by its key");
}

Result<void> TableWriter::insert(const TableRow& row) {
  TRY(bind(row));
  return insert_bound([&] { return row.line; });
}

Result<void> TableWriter::bind(const TableRow& row) {
  const int first = table_.has_hidden_rowid() ? 2 : 1;
  if (!insert_) {
    const std::vector<std::string> marks(table_.fields.size() + (first == 2 ? 1 : 0), "?");
    // OR ABORT overrides a constraint's own ON CONFLICT.
    insert_ = TRY((*draft_)->prepare(fmt::format("INSERT OR ABORT INTO main.{} VALUES ({})",
                                                 into_clause(table_), join(marks, ", "))));
  }
  TRY(insert_->bind({parameter_for(row.rowid)}));
  for (int index = first; const std::string_view field : split(row.line, '\t')) {
    TRY(bind_field(*insert_, index++, field));
  }
  return {};
}

Result<void> TableWriter::insert_bound(const std::function<Result<std::string>()>& line) {
  const Result<bool> done = insert_->step();
  if (done) {
    const std::int64_t rowid = sqlite3_last_insert_rowid((*draft_)->handle());
    edits_->added.add(table_.has_rowid ? std::optional(rowid) : std::nullopt);
    return {};
  }
  if (!has_refused_a_row(**draft_)) return Failure(done.error());
  std::vector<Cell> key = table_.key_of(TRY(line()));
  draft_->merge().block({.kind = Conflict::Kind::kConstraint,
                         .object = table_.name,
                         .key = std::move(key),
                         .reason = done.error().message});
  return {};
}

Result<void> TableWriter::insert_later(std::optional<std::int64_t> rowid, std::string_view line,
                                       Claim claim) {
  if (!queue_) {
    auto database = TRY(sqlite_api::Database::open_temporary());
    TRY(database.run_script(
        "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE queue (claim, id, line, is_ticket)"));
    auto add = TRY(database.prepare("INSERT INTO queue VALUES (?, ?, ?, ?)"));
    queue_ = Queue{std::move(database), std::move(add)};
  }
  if (!table_.has_hidden_rowid()) {
    claim = Claim::kOwn;
  } else if (!rowid) {
    claim = Claim::kNone;
  }
  const bool is_long = line.size() >= rows::kLongValueBytes;
  std::string ticket;
  if (is_long) ticket = TRY(long_lines_.put(line));
  return queue_->add.run({static_cast<std::int64_t>(claim), parameter_for(rowid),
                          sqlite_api::Blob{is_long ? std::string_view(ticket) : line},
                          std::int64_t{is_long ? 1 : 0}});
}

Result<void> TableWriter::finish() {
  if (!queue_) return {};
  TRY(insert_waiting(Claim::kOwn));
  if (!table_.has_hidden_rowid()) return {};
  TRY(insert_waiting(Claim::kWhereFree));
  return insert_waiting(Claim::kNone);
}

Result<void> TableWriter::insert_waiting(Claim claim) {
  auto waiting = TRY(queue_->database.prepare(
      std::string("SELECT id, line, is_ticket FROM queue WHERE claim = ?") +
          (table_.has_hidden_rowid() ? " ORDER BY id" : ""),
      {static_cast<std::int64_t>(claim)}));
  std::optional<sqlite_api::Statement> holder;
  if (claim == Claim::kWhereFree) {
    holder = TRY((*draft_)->prepare(
        fmt::format("SELECT 1 FROM {} WHERE {} = ?", table_.sql_name(), table_.rowid)));
  }
  const auto line = [&]() -> Result<std::string> {
    return waiting.integer(2) == 0 ? waiting.text(1) : TRY(long_lines_.get(waiting.view(1)));
  };
  while (TRY(waiting.step())) {
    const auto rowid = claim == Claim::kNone ? std::nullopt : std::optional(waiting.integer(0));
    if (holder) TRY(holder->bind({parameter_for(rowid)}));
    if (holder && TRY(holder->step())) {
      TRY(insert_later(rowid, TRY(line()), Claim::kNone));
      continue;
    }
    std::string text = TRY(line());
    TRY(bind({rowid, std::move(text)}));  // The line is gone before SQLite makes its record.
    TRY(insert_bound(line));
  }
  return {};
}

std::string into_clause(const Table& table) {
  return fmt::format("{} ({}{})", kDialect.quote(table.name),
                     table.has_hidden_rowid() ? table.rowid + ", " : "", quoted_list(table.fields));
}

}  // namespace agents::engines::sqlite
