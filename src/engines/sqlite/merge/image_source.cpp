#include "engines/sqlite/merge/image_source.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/condition.hpp"

namespace agents::engines::sqlite {

Result<ImageSource> ImageSource::open(Versions& versions, const std::string& key) {
  ImageSource source(versions, key);
  source.has_base_ = !versions.catalog(Role::kBase)[key].tables.empty();
  for (const Role role : kRoles) {
    const Role holder = role == Role::kBase && !source.has_base_ ? Role::kOurs : role;
    source.tables_[role] = TRY(Table::describe(versions.catalog(holder)[key].tables.front()));
  }
  return source;
}

Result<Ranges> ImageSource::ranges(Extent extent) {
  const auto has_rowids = [&](Role role) { return !tables_[role].rowid.empty(); };
  if (extent == Extent::kAll || !std::ranges::all_of(kRoles, has_rowids)) return all_rowids();
  // A row whose key is its rowid cannot move, so what ours has changed elsewhere does not matter.
  const auto stays_in_place = [&](Role role) { return tables_[role].key_is_rowid; };
  const bool ours_matters =
      extent == Extent::kDisputed && !std::ranges::all_of(kRoles, stays_in_place);
  const std::string& name = tables_.theirs.name;
  Ranges found = TRY(versions_->changed_ranges(Role::kBase, Role::kTheirs, key_, name));
  if (!ours_matters) return found;
  std::ranges::copy(TRY(versions_->changed_ranges(Role::kBase, Role::kOurs, key_, name)),
                    std::back_inserter(found));
  return united(std::move(found));
}

Result<void> ImageSource::read(Role role, Extent extent, const rows::LineSink& sink) {
  if (role == Role::kBase && !has_base_) return {};
  return for_each_row(tables_[role], TRY(ranges(extent)),
                      [&](const TableRow& row) { return sink(row.line); });
}

Result<ImageSource::Filler> ImageSource::make_filler(const Table& table,
                                                     const rows::ColumnShape& column) {
  auto database = TRY(sqlite_api::Database::open(":memory:", SQLITE_OPEN_READWRITE));
  TRY(database.run("PRAGMA encoding = '" + TRY(table.database->text("PRAGMA encoding")) + "'"));
  const bool converts =
      !column.type.empty() && !(table.is_strict && to_upper(column.type) == "ANY");
  const std::string start =
      "CREATE TABLE t (c " + (converts ? kDialect.quote(column.type) : "") + " DEFAULT ";
  const std::string& expression = table.defaults.at(column.name);
  // A bare word is a string only without the parentheses.
  if (!database.run(start + "(" + expression + "\n))")) TRY(database.run(start + expression + ")"));
  auto insert = TRY(database.prepare("REPLACE INTO t (rowid) VALUES (1)"));
  auto select = TRY(database.prepare("SELECT c FROM t"));
  return Filler{std::move(database), std::move(insert), std::move(select)};
}

Result<std::optional<std::string>> ImageSource::default_of(Role role,
                                                           const rows::ColumnShape& column) {
  const Table& table = tables_[role];
  if (!table.defaults.contains(column.name)) return std::string(rows::kNullField);
  if (!fillers_.contains(&column)) fillers_.emplace(&column, make_filler(table, column));
  Result<Filler>& filler = fillers_.at(&column);
  if (!filler || !filler->insert.run({}) || !filler->select.step()) return std::nullopt;
  std::string field;
  read_fields(filler->select, 0, table.text, field);
  filler->select.reset();
  return field;
}

Value ImageSource::value_of(Role /*role*/, const rows::ColumnShape& /*column*/,
                            std::string_view field) const {
  return value_in(field);
}

Result<std::vector<bool>> ImageSource::match(Role role, const std::string& condition,
                                             std::span<const std::string_view> lines) {
  if (!matches_) TRY(find_matches(condition));
  auto look_up = TRY(matches_->prepare("SELECT 1 FROM matches WHERE role = ? AND line = ?"));
  std::vector<bool> found;
  for (const std::string_view line : lines) {
    const Fingerprint print = Fingerprint::of(line);
    TRY(look_up.bind({static_cast<std::int64_t>(role), sqlite_api::Blob{print.view()}}));
    found.push_back(TRY(look_up.step()));
  }
  return found;
}

// Each version answers for itself, so the condition can use its other tables too. It may name a
// column that only one of them has.
Result<void> ImageSource::find_matches(const std::string& condition) {
  TRY(sql::check_one_expression(condition, kDialect, "?"));
  matches_ = TRY(sqlite_api::Database::open_temporary());
  TRY(matches_->run_script(
      "BEGIN; CREATE TABLE matches (role, line, PRIMARY KEY (role, line)) WITHOUT ROWID"));
  bool lacks_a_name = false;
  for (const Role role : {Role::kOurs, Role::kTheirs}) {
    Result<void> found = find_matches_in(role, condition);
    if (found) continue;
    if (found.error().code != ErrorCode::kEngine) return found;
    if (!found.error().message.starts_with("no such ") || std::exchange(lacks_a_name, true)) {
      return sql::unusable_condition(found.error().message);
    }
  }
  return {};
}

Result<void> ImageSource::find_matches_in(Role role, const std::string& condition) {
  const ImageDatabase& database = versions_->state(role).database;
  // Otherwise a misspelt name in double quotes would be a string, and match every row or none.
  sqlite3_db_config(database->handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  auto insert = TRY(matches_->prepare("INSERT OR IGNORE INTO matches VALUES (?, ?)"));
  std::ignore = database.has_guessed_an_order();
  const auto note = [&](const TableRow& row) {
    const Fingerprint print = Fingerprint::of(row.line);
    return insert.run({static_cast<std::int64_t>(role), sqlite_api::Blob{print.view()}});
  };
  TRY(for_each_row(tables_[role], all_rowids(), note, condition));
  if (!database.has_guessed_an_order()) return {};
  return sql::unusable_condition("it needs a collation that only the application has");
}

}  // namespace agents::engines::sqlite
