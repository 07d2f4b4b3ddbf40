#include "engines/sqlite/merge/table_copy.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/differences.hpp"
#include "engines/sqlite/merge/literals.hpp"
#include "engines/sqlite/merge/table_writer.hpp"

namespace agents::engines::sqlite {
namespace {

std::string editing_the_schema(const std::string& statement) {
  return "PRAGMA writable_schema = ON;\n" + statement + ";\nPRAGMA writable_schema = RESET;\n";
}

Result<void> copy_differences(Draft& draft, const std::string& key, const Table& ours,
                              const Table& theirs) {
  Versions& versions = draft.versions();
  TableWriter writer = TRY(TableWriter::open(draft, key, theirs));
  TRY(for_each_difference(
      ours, theirs, TRY(versions.changed_ranges(Role::kOurs, Role::kTheirs, key, theirs.name)),
      [&](const TableRow* before, const TableRow* after) -> Result<void> {
        if (before != nullptr) TRY(writer.remove(before->rowid, before->line));
        return after == nullptr ? Result<void>() : writer.insert_later(after->rowid, after->line);
      },
      versions.job().context));
  return writer.finish();
}

Result<void> copy_part(Draft& draft, const std::string& key, const StoredTable* ours,
                       const StoredTable& theirs) {
  if (theirs.root == 0) {
    return ours != nullptr ? Result<void>() : draft->run_script(script_to_create(theirs));
  }
  const Table source = TRY(Table::describe(theirs));
  if (ours == nullptr) {
    TRY(draft.define(key, theirs.definition));
  } else if (source.has_addresses()) {
    return copy_differences(draft, key, TRY(Table::describe(*ours)), source);
  } else {
    TRY(draft->run("DELETE FROM " + ours->sql_name()));
    draft.edits[key].removed.add_all();
  }
  TableWriter writer = TRY(TableWriter::open(draft, key, theirs));
  return for_each_row(source, all_rowids(), std::bind_front(&TableWriter::insert, &writer));
}

Result<void> copy_parts(Draft& draft, const std::string& key) {
  const Catalog::Owner& ours = draft.versions().catalog(Role::kOurs)[key];
  const Catalog::Owner& theirs = draft.versions().catalog(Role::kTheirs)[key];
  const auto is_in = [](const Catalog::Owner& side, const StoredTable& part) {
    const StoredTable* other = side.find_table(part.name);
    return other != nullptr && other->definition == part.definition;
  };
  for (const StoredTable& part : ours.tables) {
    if (is_in(theirs, part)) continue;
    TRY(draft->run_script(script_to_drop(part)));
    draft.edits[key].removed.add_all();
  }
  for (const StoredTable& part : theirs.tables) {
    TRY(copy_part(draft, key, is_in(ours, part) ? ours.find_table(part.name) : nullptr, part));
  }
  return {};
}

}  // namespace

// These rows have stood under this very definition, and a CHECK may need the application.
Result<void> copy_theirs(Draft& draft, const std::string& key) {
  draft.edits[key].is_theirs = true;
  TRY(draft->run("PRAGMA ignore_check_constraints = ON"));
  Result<void> copied = copy_parts(draft, key);
  TRY(draft->run("PRAGMA ignore_check_constraints = OFF"));
  return copied;
}

std::string script_to_drop(const StoredTable& table) {
  if (table.root != 0) return "DROP TABLE " + kDialect.quote(table.name) + ";\n";
  return editing_the_schema("DELETE FROM sqlite_schema WHERE type = 'table' AND name = " +
                            kDialect.literal(table.name));
}

std::string script_to_create(const StoredTable& table) {
  if (table.root != 0) return table.definition + ";\n";
  return editing_the_schema(
      fmt::format("INSERT INTO sqlite_schema VALUES ('table', {0}, {0}, 0, {1})",
                  kDialect.literal(table.name), kDialect.literal(table.definition)));
}

}  // namespace agents::engines::sqlite
