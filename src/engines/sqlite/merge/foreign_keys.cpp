#include "engines/sqlite/merge/foreign_keys.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/literals.hpp"
#include "engines/sqlite/schema/metadata.hpp"

namespace agents::engines::sqlite {
namespace {

struct Reference {
  std::string child;
  std::string parent;  // In lower case.
  std::vector<std::string> from;
  std::vector<std::string> to;  // Empty if the parent, or its key, is missing.

  [[nodiscard]] std::string column(std::size_t at) const {
    return kDialect.quote(child) + '.' + kDialect.quote(from[at]);
  }

  // The plus leaves it to the parent's column how the two are compared, as SQLite does.
  [[nodiscard]] std::string lacks_parent() const {
    std::vector<std::string> parts;
    std::vector<std::string> pairs;
    for (std::size_t at = 0; at < from.size(); ++at) {
      parts.push_back(column(at) + " IS NOT NULL");
      if (!to.empty())
        pairs.push_back("agents_parent." + kDialect.quote(to[at]) + " = +" + column(at));
    }
    if (to.empty()) return join(parts, " AND ");
    return fmt::format("{} AND NOT EXISTS (SELECT 1 FROM main.{} AS agents_parent WHERE {})",
                       join(parts, " AND "), kDialect.quote(parent), join(pairs, " AND "));
  }
};

Result<std::vector<Reference>> references_of(const sqlite_api::Database& database,
                                             const std::string& child) {
  std::vector<Reference> references;
  TRY(database.for_each(
      R"(SELECT seq, "table", "from", "to" FROM pragma_foreign_key_list(?, 'main') ORDER BY id, seq)",
      {child}, [&](const sqlite_api::Statement& row) {
        if (row.integer(0) == 0) references.push_back({child, to_lower(row.view(1))});
        references.back().from.push_back(row.text(2));
        if (!row.is_null(3)) references.back().to.push_back(row.text(3));
      }));
  for (Reference& each : references) {
    if (each.to.empty()) each.to = TRY(read_primary_key(database, "main", each.parent));
    const std::string probe = "SELECT 1 FROM main." + kDialect.quote(child) + " WHERE ";
    if (each.to.size() != each.from.size() || !database.prepare(probe + each.lacks_parent()))
      each.to.clear();
  }
  return references;
}

struct Comparing {
  bool is_text = false;  // By its affinity.
  std::string collation;
};

Comparing how_compared(const Draft& draft, const std::string& table, const std::string& column) {
  const char* declared = nullptr;
  const char* collation = nullptr;
  sqlite3_table_column_metadata(draft->handle(), "main", table.c_str(), column.c_str(), &declared,
                                &collation, nullptr, nullptr, nullptr);
  const std::string type = to_upper(declared == nullptr ? "" : declared);
  return {.is_text = !contains(type, "INT") &&
                     (contains(type, "CHAR") || contains(type, "CLOB") || contains(type, "TEXT")),
          .collation = collation == nullptr ? "BINARY" : collation};
}

class OrphanSearch {
 public:
  OrphanSearch(Draft& draft, Reference reference)
      : draft_(draft), reference_(std::move(reference)) {}

  Result<void> run() {
    const TableEdits child = edits_of(to_lower(reference_.child));
    const TableEdits parent = edits_of(reference_.parent);
    Ranges written = child.added.ranges();
    const Ranges removed = parent.removed.ranges();
    if (child.has_failed || parent.has_failed || (written.empty() && removed.empty())) return {};
    child_ = TRY(draft_.describe({.name = reference_.child, .root = 1}));
    if (removed == all_rowids() || reference_.to.empty() ||
        (!written.empty() && child_.rowid.empty())) {
      written = all_rowids();
    }
    const auto report = [&](const TableRow& row) { return report_unless_known(row); };
    TRY(for_each_row(child_, written, report, reference_.lacks_parent()));
    if (written == all_rowids() || removed.empty() || !TRY(note_lost_parents(removed))) return {};
    TRY(for_each_row(
        child_, all_rowids(),
        [&](const TableRow& row) {
          const auto range =
              std::ranges::lower_bound(written, row.rowid.value_or(0), {}, &RowidRange::last);
          return range != written.end() && range->first <= row.rowid ? Result<void>() : report(row);
        },
        has_lost_parent() + " AND " + reference_.lacks_parent()));
    return {};
  }

 private:
  TableEdits edits_of(const std::string& key) const {
    const auto found = draft_.edits.find(key);
    return found == draft_.edits.end() ? TableEdits() : found->second;
  }

  // Fills a temporary table with the keys that were removed and have not come back. False if none.
  Result<bool> note_lost_parents(const Ranges& removed) {
    Table keys = TRY(
        Table::describe(draft_.versions().catalog(Role::kOurs)[reference_.parent].tables.front()));
    keys.fields = reference_.to;
    std::vector<std::string> marks;
    std::vector<std::string> pairs;
    for (const std::string& column : keys.fields) {
      marks.push_back(fmt::format("?{}", marks.size() + 1));
      pairs.push_back(kDialect.quote(column) + " = " + marks.back());
    }
    TRY(draft_->run("DROP TABLE IF EXISTS temp.agents_lost"));
    TRY(draft_->run(fmt::format("CREATE TEMP TABLE agents_lost AS SELECT {} FROM {} WHERE 0",
                                quoted_list(keys.fields), keys.sql_name())));
    auto insert = TRY(draft_->prepare(fmt::format(
        "INSERT INTO temp.agents_lost SELECT {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE {})",
        join(marks, ", "), keys.sql_name(), join(pairs, " AND "))));
    TRY(for_each_row(keys, removed, [&](const TableRow& row) -> Result<void> {
      insert.reset();
      for (int index = 1; const std::string_view field : split(row.line, '\t')) {
        TRY(bind_field(insert, index++, field));
      }
      TRY(insert.step());
      return {};
    }));
    return TRY(draft_->integer("SELECT EXISTS (SELECT 1 FROM temp.agents_lost)")) != 0;
  }

  // It may hold for more rows, but lets an index on the child's columns find them.
  std::string has_lost_parent() const {
    std::vector<std::string> cells;
    for (std::size_t at = 0; at < reference_.from.size(); ++at) {
      const Comparing parent = how_compared(draft_, reference_.parent, reference_.to[at]);
      if (parent.is_text && !how_compared(draft_, reference_.child, reference_.from[at]).is_text)
        return "1";
      cells.push_back(reference_.column(at) + " COLLATE " + kDialect.quote(parent.collation));
    }
    return "(" + join(cells, ", ") + ") IN temp.agents_lost";
  }

  Result<void> report_unless_known(const TableRow& row) {
    for (const Role side : {Role::kOurs, Role::kTheirs}) {
      if (TRY(is_orphan_in(side, row))) return {};
    }
    draft_.merge().block(
        {.kind = Conflict::Kind::kConstraint,
         .object = child_.name,
         .key = child_.key_of(row.line),
         .reason = fmt::format("FOREIGN KEY ({}): the row would have no parent in {}",
                               join(reference_.from, ", "),
                               draft_.versions().name_of(reference_.parent))});
    return {};
  }

  // SQLite enforces foreign keys only on request, so many databases have orphans.
  Result<bool> is_orphan_in(Role side, const TableRow& row) {
    if (!sides_.contains(side)) TRY(look_up_side(side));
    const auto& [table, orphaned] = sides_[side];
    if (orphaned.empty()) return false;
    std::string condition = orphaned;
    const std::vector<std::string_view> fields = split(row.line, '\t');
    for (std::size_t at = 0; at < fields.size(); ++at) {
      const std::string& name = child_.fields[at];
      if (std::ranges::count(table.fields, name) == 0 ||
          std::ranges::count(child_.shape.key, name) + std::ranges::count(reference_.from, name) ==
              0) {
        continue;
      }
      condition += fmt::format(" AND {} IS {}", kDialect.quote(name), literal_for(fields[at]));
    }
    const bool by_rowid = row.rowid && child_.shape.key.empty();
    RowCursor cursor = TRY(RowCursor::open(
        table, by_rowid ? Ranges{{*row.rowid, *row.rowid}} : all_rowids(), condition));
    TableRow found;
    return cursor.next(found);
  }

  Result<void> look_up_side(Role side) {
    auto& [table, orphaned] = sides_[side];
    const Catalog::Owner& owner = draft_.versions().catalog(side)[to_lower(reference_.child)];
    if (owner.tables.empty() || owner.is_virtual()) return {};
    table = TRY(Table::describe(owner.tables.front()));
    for (const Reference& each : TRY(references_of(*table.database, table.name))) {
      if (each.parent == reference_.parent && each.from == reference_.from)
        orphaned = each.lacks_parent();
    }
    return {};
  }

  Draft& draft_;
  Reference reference_;
  Table child_;
  // The side's table, and the condition for its orphans if it has this foreign key.
  std::map<Role, std::pair<Table, std::string>> sides_;
};

}  // namespace

Result<void> check_foreign_keys(Draft& draft) {
  for (const SchemaEntry& entry : TRY(read_entries(*draft))) {
    if (entry.type != "table" || entry.root == 0) continue;
    for (const Reference& reference : TRY(references_of(*draft, entry.name))) {
      TRY(draft.attempt(entry.name, [&] { return OrphanSearch(draft, reference).run(); }));
    }
  }
  return {};
}

}  // namespace agents::engines::sqlite
