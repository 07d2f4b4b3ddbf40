#include "engines/sqlite/merge/draft.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/table_text.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::size_t kMaxRanges = 50'000;

}  // namespace

void RowidSet::add(std::optional<std::int64_t> rowid) {
  if (!rowid || ranges_.size() >= kMaxRanges) {
    add_all();
  } else if (ranges_.empty() || *rowid < ranges_.back().first ||
             (*rowid > ranges_.back().last && *rowid - 1 != ranges_.back().last)) {
    ranges_.push_back({*rowid, *rowid});
  } else {
    ranges_.back().last = std::max(ranges_.back().last, *rowid);
  }
}

Result<Draft> Draft::open(Versions& versions, Role start, Merge& merge) {
  const store::Blob& image = versions.state(start).image;
  Draft draft(TRY(ImageDatabase::open(image, versions.job(), ImageDatabase::Mode::kCopyOnWrite)),
              versions, merge);
  if (image.size == 0) {
    const ImageDatabase& theirs = versions.state(Role::kTheirs).database;
    TRY(draft->run("PRAGMA encoding = '" + TRY(theirs->text("PRAGMA encoding")) + "'"));
  }
  configure(*draft, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
  configure(*draft, SQLITE_DBCONFIG_ENABLE_FKEY, false);
  TRY(draft->run_script("PRAGMA synchronous = OFF; PRAGMA cache_size = -16000"));
  return draft;
}

Result<bool> Draft::attempt(const std::string& object, const std::function<Result<void>()>& work) {
  const Result<void> done = database_->transaction([&]() -> Result<void> {
    std::ignore = database_.has_guessed_an_order();
    Result<void> worked = work();
    // In a guessed order, an index may also look damaged.
    if (!database_.has_guessed_an_order()) return worked;
    return fail(ErrorCode::kEngine, "it needs a collation that only the application has");
  });
  TRY(database_.check_store());
  TRY(versions_.check_trouble());
  if (done) return true;
  const Error& error = done.error();
  // The store's own errors come with advice, and SQLite's have none.
  const bool is_malformed = error.code == ErrorCode::kDamaged && error.hint.empty();
  if (error.code != ErrorCode::kEngine && !is_malformed) return Failure(error);
  merge_.block({.kind = Conflict::Kind::kSchema,
                .object = object,
                .reason = "it cannot be merged: " + error.message});
  return false;
}

// SQLite takes a name in double quotes for a string if no column has it. Old schemas rely on that,
// so it is only forbidden where a version of the table has such a column.
Result<void> Draft::define(const std::string& key, const std::string& definition) {
  configure(*database_, SQLITE_DBCONFIG_DQS_DDL, false);
  Result<void> done = database_->run(definition);
  configure(*database_, SQLITE_DBCONFIG_DQS_DDL, true);
  if (done || !done.error().message.starts_with("no such column")) return done;
  for (const Role role : kRoles) {
    const std::string text = versions_.definitions(key)[role].value_or("");
    for (const TableText::Item& column : TableText::parse(text).columns) {
      const std::string name = sql::tokenize(column.name, kDialect).front().spelled();
      if (contains(to_lower(done.error().message), '"' + to_lower(name) + '"')) return done;
    }
  }
  return database_->run(definition);
}

Result<Table> Draft::describe(StoredTable table) const {
  table.database = &*database_;
  const std::string_view from =
      " FROM main.sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE";
  table.definition = TRY(database_->text("SELECT sql" + std::string(from), {table.name}));
  // Only a table without rowids is an index of its own.
  table.has_rowid = TRY(database_->integer("SELECT count(*) FROM pragma_index_info(?, 'main')",
                                           {table.name})) == 0;
  return Table::describe(table);
}

Result<store::Blob> Draft::save() {
  return database_.save(versions_.job().context);
}

void configure(const sqlite_api::Database& database, int option, bool on) {
  sqlite3_db_config(database.handle(), option, on ? 1 : 0, nullptr);
}

}  // namespace agents::engines::sqlite
