#include "catalog/record_rows.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {
namespace {

using sqlite_api::Parameter;
using sqlite_api::Statement;

// As the alternatives of a Parameter.
enum class CellKind { kNull, kInteger, kText, kBlob };

void write_cell(const Parameter& cell, Encoder& out) {
  out.number(cell.index());
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    out.number(static_cast<std::uint64_t>(*integer));
  }
  if (const auto* text = std::get_if<std::string_view>(&cell)) out.text(*text);
  if (const auto* blob = std::get_if<sqlite_api::Blob>(&cell)) out.text(blob->bytes);
}

Parameter read_cell(Decoder& in) {
  switch (in.choice(CellKind::kBlob)) {
    case CellKind::kInteger: return static_cast<std::int64_t>(in.number());
    case CellKind::kText: return in.text();
    case CellKind::kBlob: return sqlite_api::Blob{in.text()};
    case CellKind::kNull: break;
  }
  return nullptr;
}

Result<void> bind_cell(const Statement& statement, int index, const Parameter& cell) {
  sqlite3_stmt* handle = statement.handle();
  int result = sqlite3_bind_null(handle, index);
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    result = sqlite3_bind_int64(handle, index, *integer);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    result = sqlite3_bind_text64(handle, index, text->begin(), text->size(), nullptr, SQLITE_UTF8);
  } else if (const auto* blob = std::get_if<sqlite_api::Blob>(&cell)) {
    result = sqlite3_bind_blob64(handle, index, blob->bytes.begin(), blob->bytes.size(), nullptr);
  }
  if (result == SQLITE_OK) return {};
  return sqlite_api::last_error(sqlite3_db_handle(handle));
}

Parameter cell_of(const Statement& row, int column) {
  switch (sqlite3_column_type(row.handle(), column)) {
    case SQLITE_NULL: return nullptr;
    case SQLITE_INTEGER: return row.integer(column);
    case SQLITE_BLOB: return sqlite_api::Blob{row.view(column)};
    default: return row.view(column);
  }
}

Parameter owner_of(const RecordKey& key) {
  if (const auto* number = std::get_if<std::int64_t>(&key.owner)) return *number;
  return std::string_view(std::get<std::string>(key.owner));
}

Encoder record_start(const RecordKey& key) {
  Encoder out;
  write_cell(owner_of(key), out.number(key.kind));
  return out;
}

Result<RecordKey> read_key(Decoder& in) {
  const std::uint64_t kind = in.number();
  const Parameter owner = read_cell(in);
  if (kind < kRecordKinds.size()) {
    if (const auto* number = std::get_if<std::int64_t>(&owner)) return RecordKey{kind, *number};
    if (const auto* text = std::get_if<std::string_view>(&owner)) {
      return RecordKey{kind, std::string(*text)};
    }
  }
  return fail(ErrorCode::kDamaged, "a record of the ledger is malformed");
}

}  // namespace

RecordKey RecordKey::of(std::size_t kind, sqlite3_value* owner) {
  if (sqlite3_value_type(owner) == SQLITE_INTEGER) return {kind, sqlite3_value_int64(owner)};
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(owner));
  const std::string_view text(bytes, static_cast<std::size_t>(sqlite3_value_bytes(owner)));
  return {kind, std::string(text)};
}

Result<RecordKey> RecordKey::of(std::string_view record) {
  Decoder in(record);
  return read_key(in);
}

std::string RecordKey::tombstone() const {
  return record_start(*this).raw(std::string(tables_of(kind).size(), '\0')).take();
}

Result<bool> RecordRows::is_intact(const RecordKey& key) const {
  if (key.kind >= kRecordKinds.size()) return false;
  for (const Table* table : tables_of(key.kind)) {
    if (!TRY(matches_seals(database_, *table, owner_of(key)))) return false;
  }
  return true;
}

Result<std::string> RecordRows::read(const RecordKey& key) {
  Encoder out = record_start(key);
  for (const Table* table : tables_of(key.kind)) {
    Statement& row = *TRY(statement(
        fmt::format("SELECT {} FROM {} WHERE {} = ? ORDER BY {}", join(columns_of(*table), ", "),
                    table->name, table->owner, table->part.empty() ? table->owner : table->part)));
    TRY(row.bind({owner_of(key)}));
    Encoder rows;
    std::size_t count = 0;
    for (; TRY(row.step()); ++count) {
      for (int column = 1; column < sqlite3_column_count(row.handle()); ++column) {
        write_cell(cell_of(row, column), rows);
      }
    }
    out.number(count).raw(rows.bytes());
  }
  return out.take();
}

Result<void> RecordRows::for_each_key(
    std::size_t kind, const std::function<Result<void>(const RecordKey&)>& visit) const {
  const Table& table = *tables_of(kind).front();
  auto row = TRY(database_.prepare(fmt::format("SELECT {} FROM {}", table.owner, table.name)));
  while (TRY(row.step())) TRY(visit(RecordKey::of(kind, sqlite3_column_value(row.handle(), 0))));
  return {};
}

Result<void> RecordRows::read_all(const RecordSink& sink) {
  for (std::size_t kind = 0; kind < kRecordKinds.size(); ++kind) {
    TRY(for_each_key(kind, [&](const RecordKey& key) { return read(key).and_then(sink); }));
  }
  return {};
}

Result<void> RecordRows::write(std::string_view record) {
  Decoder in(record);
  const RecordKey key = TRY(read_key(in));
  for (const Table* table : tables_of(key.kind)) {
    const std::vector<std::string> columns = columns_of(*table);
    TRY(TRY(statement(fmt::format("DELETE FROM {} WHERE {} = ?", table->name, table->owner)))
            ->run({owner_of(key)}));
    Statement& insert = *TRY(statement(
        fmt::format("INSERT OR REPLACE INTO {} ({}) VALUES ({})", table->name, join(columns, ", "),
                    join(std::vector<std::string>(columns.size(), "?"), ", "))));
    for (std::size_t left = in.count(); left > 0; --left) {
      TRY(insert.bind({owner_of(key)}));
      for (int index = 2; index <= std::ssize(columns); ++index) {
        TRY(bind_cell(insert, index, read_cell(in)));
      }
      TRY(insert.step());
    }
  }
  return in.finish("record");
}

Result<void> RecordRows::remove_all() const {
  for (std::size_t kind = 0; kind < kRecordKinds.size(); ++kind) {
    for (const Table* table : tables_of(kind)) {
      TRY(database_.run(fmt::format("DELETE FROM {}", table->name)));
    }
  }
  return {};
}

Result<void> RecordRows::remove_orphans() const {
  TRY(database_.run(
      "DELETE FROM checkpoints WHERE sequence NOT IN (SELECT checkpoint FROM members)"));
  // Parents come before their children.
  for (const char* table :
       {"members", "operations", "steps", "summaries", "calls", "clients", "baselines"}) {
    TRY(database_.run(fmt::format(
        "DELETE FROM {0} WHERE rowid IN (SELECT c.rowid FROM pragma_foreign_key_check('{0}') c)",
        table)));
  }
  return {};
}

Result<Statement*> RecordRows::statement(const std::string& sql) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) found = prepared_.emplace(sql, TRY(database_.prepare(sql))).first;
  return &found->second;
}

}  // namespace agents::catalog
