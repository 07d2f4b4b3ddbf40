#include "engines/sqlite/merge/bookkeeping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/table_writer.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::sqlite {
namespace {

std::string name_in(const TableRow& row, std::size_t field) {
  return to_lower(to_text(value_in(split(row.line, '\t').at(field))));
}

Result<Books> books_in(const Table& table) {
  Books books;
  TRY(for_each_row(table, all_rowids(), [&](const TableRow& row) {
    books[name_in(row, 0)].push_back(row);
    return Result<void>();
  }));
  return books;
}

std::optional<std::int64_t> counter_in(const std::vector<TableRow>& rows) {
  if (rows.empty()) return std::nullopt;
  return parse_integer(split(rows.front().line, '\t').at(1).substr(1));
}

class BookMerge {
 public:
  BookMerge(Draft& draft, std::string name) : draft_(draft), name_(std::move(name)) {}

  Result<void> run(const std::set<std::string>& chosen, bool exact) {
    for (const Role role : kRoles) books_[role] = TRY(read_books(catalog(role), name_));
    for (SchemaEntry& entry : TRY(read_entries(*draft_))) {
      if (entry.type != "trigger") definitions_[to_lower(entry.name)] = std::move(entry.definition);
    }
    std::set<std::string> tables;
    for (const Role role : kRoles) {
      for (const auto& [table, rows] : books_[role]) tables.insert(table);
    }
    Books merged;
    for (const std::string& table : tables) {
      const bool takes_part = chosen.contains(owner_of(table));
      std::vector<TableRow> rows = takes_part ? merged_rows(table, exact) : books_.ours[table];
      if (!rows.empty()) merged[table] = std::move(rows);
    }
    return write(merged);
  }

 private:
  const Catalog& catalog(Role role) const { return draft_.versions().catalog(role); }

  std::string owner_of(const std::string& table) const {
    return catalog(Role::kOurs).owners.contains(table)
               ? table
               : catalog(Role::kTheirs).owner_of({.table = table});
  }

  std::vector<TableRow> merged_rows(const std::string& table, bool exact) {
    const auto& [base, ours, theirs] =
        Three<std::vector<TableRow>>{books_.base[table], books_.ours[table], books_.theirs[table]};
    // A table that returns against a conflict brings its own.
    const bool theirs_has_changed =
        !have_same_lines(base, theirs) || catalog(Role::kOurs)[table].tables.empty();
    const bool cuts = draft_.merge().selection.cuts_tables();
    const bool takes_theirs = name_ == kCounters
                                  ? (exact && !cuts) || counter_in(theirs) > counter_in(ours)
                                  : !cuts && have_same_lines(base, ours);
    std::vector<TableRow> rows = theirs_has_changed && takes_theirs ? theirs : ours;
    std::erase_if(rows, [&](const TableRow& row) { return !applies(table, row); });
    return rows;
  }

  bool applies(const std::string& table, const TableRow& row) {
    if (!definitions_.contains(table)) return false;
    if (name_ == kCounters) return counts(definitions_[table]);
    return name_in(row, 1) == "null" || definitions_.contains(name_in(row, 1));
  }

  static bool counts(const std::string& definition) {
    return std::ranges::any_of(sql::tokenize(definition, kDialect),
                               [](const sql::Token& token) { return token.is("AUTOINCREMENT"); });
  }

  Result<void> write(const Books& merged) {
    const auto has_it = [&](Role role) { return catalog(role).internal.contains(name_); };
    if (!definitions_.contains(name_)) {
      if (merged.empty()) return {};
      TRY(draft_->run_script("PRAGMA writable_schema = ON;" +
                             catalog(Role::kTheirs).internal.at(name_).definition +
                             "; PRAGMA writable_schema = RESET"));
    }
    TableWriter writer = TRY(TableWriter::open(draft_, name_, {.name = name_, .root = 1}));
    if (TRY(books_in(writer.table())) != merged) {
      TRY(draft_->run("DELETE FROM main." + name_));
      for (const auto& [table, rows] : merged) {
        for (const TableRow& row : rows) {
          const bool is_ours =
              std::ranges::count(books_.ours[table], row.rowid, &TableRow::rowid) > 0;
          TRY(writer.insert_later(
              row.rowid, row.line,
              is_ours ? TableWriter::Claim::kOwn : TableWriter::Claim::kWhereFree));
        }
      }
      TRY(writer.finish());
    }
    const bool goes = merged.empty() && has_it(Role::kBase) && !has_it(Role::kTheirs);
    return goes && draft_.merge().selection.empty() ? drop() : Result<void>();
  }

  // SQLite refuses to drop sqlite_sequence under that name.
  Result<void> drop() {
    if (name_ != kCounters) return draft_->run("DROP TABLE main." + name_);
    if (std::ranges::any_of(definitions_, [](const auto& each) { return counts(each.second); }))
      return {};
    return draft_->run_script(fmt::format(
        "PRAGMA writable_schema = ON; UPDATE main.sqlite_schema SET name = '{0}', tbl_name = '{0}',"
        " sql = 'CREATE TABLE {0} (name, seq)' WHERE name = 'sqlite_sequence';"
        "PRAGMA writable_schema = RESET; DROP TABLE main.{0}",
        "agents_" + random_hex(16)));
  }

  Draft& draft_;
  std::string name_;
  Three<Books> books_;
  std::map<std::string, std::string> definitions_;  // The draft's, by name in lower case.
};

}  // namespace

Result<Books> read_books(const Catalog& catalog, const std::string& name) {
  const auto table = catalog.internal.find(name);
  return table == catalog.internal.end() ? Books() : books_in(TRY(Table::describe(table->second)));
}

bool have_same_lines(const std::vector<TableRow>& one, const std::vector<TableRow>& other) {
  return std::ranges::is_permutation(one, other, {}, &TableRow::line, &TableRow::line);
}

Result<void> merge_books(Draft& draft, const std::set<std::string>& chosen, bool exact) {
  std::set<std::string> names;
  for (const Role role : {Role::kOurs, Role::kTheirs}) {
    for (const auto& [name, table] : draft.versions().catalog(role).internal) names.insert(name);
  }
  for (const std::string& name : names) {
    if (name != kCounters && !name.starts_with("sqlite_stat")) continue;
    TRY(draft.attempt(name, [&] { return BookMerge(draft, name).run(chosen, exact); }));
  }
  return {};
}

Result<void> merge_settings(Draft& draft) {
  const Versions& versions = draft.versions();
  const auto is_blank = [&](Role role) { return versions.state(role).image.size == 0; };
  for (std::size_t at = 0; at < versions.state(Role::kOurs).settings.size(); ++at) {
    const std::string& name = versions.state(Role::kOurs).settings[at].name;
    if (!is_set_by_pragma(name) && std::ranges::any_of(kRoles, is_blank)) continue;
    rows::Texts values;
    for (const Role role : kRoles) values[role] = versions.state(role).settings[at].definition;
    if (rows::merge_definition("setting", name, values, draft.merge()) == Role::kOurs) continue;
    if (is_set_by_pragma(name)) {
      TRY(draft->run(fmt::format("PRAGMA {} = {}", name, values.theirs.value_or(""))));
      continue;
    }
    draft.merge().refuse(
        {.kind = Conflict::Kind::kSchema,
         .object = name,
         .base = values.base,
         .ours = values.ours,
         .theirs = values.theirs,
         .reason = "the setting only changes with the whole file, which has other changes"});
  }
  return {};
}

bool is_set_by_pragma(std::string_view setting) {
  return setting == "application_id" || setting == "default_cache_size" ||
         setting == "user_version";
}

}  // namespace agents::engines::sqlite
