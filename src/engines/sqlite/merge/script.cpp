#include "engines/sqlite/merge/script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/bookkeeping.hpp"
#include "engines/sqlite/merge/chunk_cache.hpp"
#include "engines/sqlite/merge/literals.hpp"
#include "engines/sqlite/merge/row_script.hpp"
#include "engines/sqlite/merge/table_copy.hpp"
#include "engines/sqlite/merge/table_text.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::sqlite {
namespace {

// The statements that would drop and add the columns in which two definitions differ.
std::string column_changes(const StoredTable& before, const StoredTable& after) {
  const TableText old_text = TableText::parse(before.definition);
  const TableText new_text = TableText::parse(after.definition);
  const auto has = [](const TableText& text, const TableText::Item& column) {
    return std::ranges::count(text.columns, column.name, &TableText::Item::name) > 0;
  };
  const std::string start = "ALTER TABLE " + kDialect.quote(before.name);
  std::string script;
  for (const TableText::Item& column : old_text.columns) {
    if (!has(new_text, column)) script += start + " DROP COLUMN " + column.name + ";\n";
  }
  for (const TableText::Item& column : new_text.columns) {
    if (!has(old_text, column))
      script += start + " ADD COLUMN " + column.name + column.body + ";\n";
  }
  return script;
}

std::vector<std::string> definitions_of(const Catalog::Owner& owner, std::string_view type) {
  std::vector<std::string> definitions;
  if (owner.view != nullptr && type == "view") definitions.push_back(owner.view->definition);
  for (const SchemaEntry* entry : owner.objects) {
    if (entry->type == type) definitions.push_back(entry->definition);
  }
  return definitions;
}

// The draft follows the script as far as the ALTERs, to show what those leave.
class ScriptWriter {
 public:
  ScriptWriter(Draft& draft, const ByteSink& sink)
      : draft_(draft),
        versions_(draft.versions()),
        chosen_(versions_.chosen_by(draft.merge())),
        sink_(sink) {}

  Result<void> run() {
    for (const std::string& key : chosen_) TRY(drop_objects(key));
    for (const std::string& key : chosen_) TRY(try_to_alter(key));
    for (const std::string& key : chosen_) TRY(drop_tables(key));
    for (const std::string& key : chosen_) TRY(fill_tables(key));
    TRY(create_objects());
    for (const auto& [name, table] : theirs().internal) TRY(write_books(name, table));
    if (draft_.merge().selection.empty()) TRY(write_the_rest());
    if (!has_begun_) return {};
    return sink_(switches_.contains(kTriggersOff) ? "COMMIT;\n.dbconfig enable_trigger on\n"
                                                  : "COMMIT;\n");
  }

 private:
  static constexpr std::string_view kTriggersOff = ".dbconfig enable_trigger off\n";
  static constexpr std::string_view kStorageOpen = ".dbconfig defensive off\n";

  const Catalog& base() const { return versions_.catalog(Role::kBase); }
  const Catalog& theirs() const { return versions_.catalog(Role::kTheirs); }

  Result<void> write(std::string_view text) {
    if (!std::exchange(has_begun_, true)) {
      TRY(sink_("-- For the sqlite3 shell.\n.bail on\n"));
      if (versions_.state(Role::kBase).image.size == 0) {
        TRY(sink_("PRAGMA encoding = '" + TRY(draft_->text("PRAGMA encoding")) + "';\n"));
      }
      TRY(sink_("PRAGMA foreign_keys = OFF;\nBEGIN IMMEDIATE;\n"));
    }
    return sink_(text);
  }

  Result<void> set(std::string_view command) {
    return switches_.insert(command).second ? write(command) : Result<void>();
  }

  // A table's triggers fire in the order of their creation, so they go and come together.
  bool stays(const std::string& key, const SchemaEntry& entry) const {
    if (definitions_of(base()[key], "view") != definitions_of(theirs()[key], "view")) return false;
    const std::vector<std::string> before = definitions_of(base()[key], entry.type);
    const std::vector<std::string> after = definitions_of(theirs()[key], entry.type);
    if (entry.type != "index") return before == after;
    return std::ranges::count(before, entry.definition) > 0 &&
           std::ranges::count(after, entry.definition) > 0;
  }

  Result<void> drop_objects(const std::string& key) {
    std::vector<const SchemaEntry*> objects = base()[key].objects;
    if (base()[key].view != nullptr) objects.push_back(base()[key].view);
    for (const SchemaEntry* entry : objects) {
      if (stays(key, *entry)) continue;
      const std::string statement =
          fmt::format("DROP {} {};\n", to_upper(entry->type), kDialect.quote(entry->name));
      TRY(draft_->run_script(statement));
      TRY(write(statement));
      if (entry->type == "index") redefined_.insert(key);
    }
    return {};
  }

  Result<void> try_to_alter(const std::string& key) {
    const rows::Texts texts = versions_.definitions(key);
    if (!texts.base || !texts.theirs || texts.base == texts.theirs || base()[key].is_virtual())
      return {};
    const StoredTable& before = base()[key].tables.front();
    const std::string script = column_changes(before, theirs()[key].tables.front());
    const Result<void> tried = draft_->transaction([&]() -> Result<void> {
      TRY(draft_->run_script(script));
      if (TRY(draft_.describe(before)).definition == texts.theirs) return {};
      return fail(ErrorCode::kEngine, "ALTER TABLE gives another definition");
    });
    if (!tried) return versions_.check_trouble();
    altered_.insert(key);
    return write(script);
  }

  bool survives(const std::string& key, const std::string& table) const {
    const StoredTable* before = base()[key].find_table(table);
    const StoredTable* after = theirs()[key].find_table(table);
    return before != nullptr && after != nullptr &&
           (before->definition == after->definition || altered_.contains(key));
  }

  Result<void> drop_tables(const std::string& key) {
    for (const StoredTable& table : base()[key].tables) {
      if (survives(key, table.name)) continue;
      if (base()[key].is_virtual()) TRY(set(kStorageOpen));
      TRY(write(script_to_drop(table)));
      redefined_.insert(key);
    }
    return {};
  }

  Result<void> fill_tables(const std::string& key) {
    for (const StoredTable& table : theirs()[key].tables) {
      if (TRY(versions_.same_part(Role::kBase, Role::kTheirs, key, table.name))) continue;
      written_.insert(key);
      if (theirs()[key].is_virtual()) TRY(set(kStorageOpen));
      if (!survives(key, table.name)) {
        TRY(write(script_to_create(table)));
      } else if (!definitions_of(base()[key], "trigger").empty()) {
        TRY(set(kTriggersOff));
      }
      if (table.root != 0) TRY(write_rows(key, TRY(Table::describe(table))));
    }
    return {};
  }

  Result<void> write_rows(const std::string& key, const Table& after) {
    const ByteSink out = std::bind_front(&ScriptWriter::write, this);
    if (survives(key, after.name)) {
      const Table before = TRY(draft_.describe(static_cast<const StoredTable&>(after)));
      const Ranges ranges =
          TRY(versions_.changed_ranges(Role::kBase, Role::kTheirs, key, after.name));
      if (before.has_addresses() && after.has_addresses()) {
        return write_row_changes(before, after, ranges, out, versions_.job().context);
      }
      TRY(write("DELETE FROM " + kDialect.quote(after.name) + ";\n"));
    }
    return for_each_row(after, all_rowids(),
                        [&](const TableRow& row) { return write_insert(after, row, out); });
  }

  Result<void> create_objects() {
    for (const SchemaEntry& entry : versions_.state(Role::kTheirs).entries) {
      const std::string key = theirs().owner_of(entry);
      if (entry.type == "table" || entry.definition.empty() || !chosen_.contains(key)) continue;
      const auto is_new = [&](const StoredTable& table) {
        return equals_ignoring_case(table.name, entry.table) && !survives(key, table.name);
      };
      if (stays(key, entry) && std::ranges::none_of(theirs()[key].tables, is_new)) continue;
      TRY(write(sql::to_ddl({{.definition = entry.definition}})));
    }
    return {};
  }

  // Inserts move a counter, and dropping takes counters and statistics along.
  Result<void> write_books(const std::string& name, const StoredTable& stored) {
    if (name != kCounters && !name.starts_with("sqlite_stat")) return {};
    Table table = TRY(Table::describe(stored));
    if (chosen_ != versions_.keys()) table.rowid.clear();  // The other tables' rows keep theirs.
    Books before = TRY(read_books(base(), name));
    Books after = TRY(read_books(theirs(), name));
    std::vector<TableRow> rows;
    for (const auto& [about, unused] : before) after[about];
    if (name != kCounters && !base().internal.contains(name) && !after.empty()) {
      TRY(write("ANALYZE sqlite_schema;\n"));
    }
    for (const auto& [about, wanted] : after) {
      const std::string key = theirs().owner_of({.table = about});
      const bool has_moved =
          redefined_.contains(key) || (name == kCounters && written_.contains(key));
      if (!chosen_.contains(key) || (!has_moved && before[about] == wanted)) continue;
      TRY(write(fmt::format("DELETE FROM {} WHERE lower({}) = {};\n", name, table.fields.front(),
                            kDialect.literal(about))));
      rows.insert(rows.end(), wanted.begin(), wanted.end());
    }
    for (const TableRow& row : rows)
      TRY(write_insert(table, row, std::bind_front(&ScriptWriter::write, this)));
    return {};
  }

  Result<void> write_the_rest() {
    for (const auto& [name, table] : base().internal) {
      if (name.starts_with("sqlite_stat") && !theirs().internal.contains(name))
        TRY(write(script_to_drop(table)));
    }
    for (const ObjectChange& setting : sql::diff_schemas(versions_.state(Role::kBase).settings,
                                                         versions_.state(Role::kTheirs).settings)) {
      if (is_set_by_pragma(setting.name)) {
        TRY(write(fmt::format("PRAGMA {} = {};\n", setting.name, setting.after)));
      } else if (setting.name != "encoding") {
        TRY(write(fmt::format("-- {} is to be {}, which takes a VACUUM.\n", setting.name,
                              setting.after)));
      }
    }
    return {};
  }

  Draft& draft_;
  Versions& versions_;
  std::set<std::string> chosen_;
  const ByteSink& sink_;
  bool has_begun_ = false;
  std::set<std::string_view> switches_;
  std::set<std::string> altered_;    // These three hold keys.
  std::set<std::string> redefined_;  // The table, or one of its indexes, was dropped.
  std::set<std::string> written_;
};

}  // namespace

Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job) {
  const Patch& patch = merge.patches.front();
  ChunkCache cache(job.store);
  const Job cached{cache, job.scope, job.context};
  const Snapshot before = TRY(load_snapshot(patch.base.value_or(patch.theirs), cache));
  const Snapshot after = TRY(load_snapshot(patch.theirs, cache));
  if (before.condition == Condition::kDamaged || after.condition == Condition::kDamaged) {
    return fail(ErrorCode::kDamaged, "no script leads to or from a damaged file", {},
                on_command_line("choose other states, or use: agents rollback"));
  }
  Versions versions = TRY(Versions::open({&before, &before, &after}, cached));
  if (!TRY(versions.share_an_encoding())) {
    return fail(ErrorCode::kUnsupported, "no script can change a database's text encoding", {},
                on_command_line("use: agents rollback"));
  }
  Draft draft = TRY(Draft::open(versions, Role::kBase, merge));
  Result<void> written = ScriptWriter(draft, sink).run();
  TRY(versions.check_trouble());
  return written;
}

}  // namespace agents::engines::sqlite
