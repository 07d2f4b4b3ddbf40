#include "engines/duckdb/merge/statements.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/schema/ddl.hpp"

namespace agents::engines::duckdb {
namespace {

Statement statement_on(const Object& object, std::string_view verb, std::string sql) {
  return {std::move(sql), object.table.empty() ? object.name : object.table,
          fmt::format("{} the {}", verb, object.id())};
}

// The views, and the macros that have to wait for the tables.
std::set<const Object*> late_queries(const Plan& plan) {
  std::set<std::string> names;
  for (const TablePlan& table : plan.tables) names.insert(to_lower(table.table->name));
  std::set<const Object*> late;
  for (const ObjectPlan& each : plan.objects) {
    if (!each.result || !is_query(*each.result)) continue;
    const auto is_late = [&](const std::string& name) { return names.contains(name); };
    if (each.result->type == "view" ||
        std::ranges::any_of(names_used_by(each.result->definition), is_late)) {
      late.insert(&*each.result);
      names.insert(to_lower(each.result->bare_name));
    }
  }
  return late;
}

void add_creations(const Plan& plan, const std::function<bool(const Object&)>& is_due,
                   std::vector<Statement>& statements) {
  for (const ObjectPlan& each : plan.objects) {
    if (!each.result || !is_due(*each.result)) continue;
    const Object& object = *each.result;
    if (each.is_made) statements.push_back(statement_on(object, "make", object.definition));
    if (each.advance == 0) continue;
    statements.push_back(statement_on(object, "advance",
                                      fmt::format("SELECT max(nextval({})) FROM range({})",
                                                  literal(object.sql_name()), each.advance)));
  }
}

bool is_on_index(const Object& comment) {
  return comment.subject.starts_with("index ");
}

// Of a row `r` of the stash: that its parents have left it.
std::string has_no_parent_in(const std::string& stash, const TablePlan& table) {
  std::vector<std::string> conditions;
  for (const ForeignKey& key : table.definition->foreign_keys()) {
    if (!table.is_parent_in(table, key)) continue;
    std::vector<std::string> pairs;
    pairs.reserve(key.columns.size());
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      pairs.push_back(fmt::format("p.{} = r.{}", kDialect.quote(key.parent_columns.at(i)),
                                  kDialect.quote(key.columns[i])));
    }
    conditions.push_back(
        fmt::format("NOT EXISTS (FROM {} AS p WHERE {})", stash, join(pairs, " AND ")));
  }
  return join(conditions, " AND ");
}

}  // namespace

bool is_query(const Object& object) {
  return object.type == "view" || object.type.ends_with("macro");
}

// Dropping a child alters its parent, whose defaults must still work then. So macros go late.
std::vector<Statement> drops_of(const Plan& plan, const State& ours) {
  std::set<std::string> dropped;
  for (const TablePlan& table : plan.tables) {
    if (table.is_dropped()) dropped.insert("table " + table.name());
  }
  for (const ObjectPlan& each : plan.objects) {
    if (each.is_dropped()) dropped.insert(each.ours->id());
  }
  std::vector<Statement> statements;
  const auto drop_all = [&](std::string_view type) {
    for (const ObjectPlan& each : plan.objects) {
      if (!each.is_dropped() || each.ours->type != type) continue;
      const Object& object = *each.ours;
      if (dropped.contains(object.subject) || (type == "comment" && each.result)) continue;
      statements.push_back(statement_on(object, "drop", removal_of(object)));
    }
  };
  for (const char* type : {"comment", "index", "view"}) drop_all(type);
  const std::vector<const TablePlan*> tables = parents_first(plan, &ours);
  for (const TablePlan* table : std::views::reverse(tables)) {
    if (!table->is_dropped()) continue;
    statements.push_back({"DROP TABLE " + table->sql_name(), table->name(), "drop the table"});
  }
  for (const char* type : {"table macro", "macro", "sequence", "type", "schema"}) drop_all(type);
  return statements;
}

std::vector<Statement> schemas_of(const Plan& plan) {
  std::vector<Statement> statements;
  add_creations(plan, [](const Object& object) { return object.type == "schema"; }, statements);
  return statements;
}

std::vector<Statement> creations_of(const Plan& plan, bool with_queries) {
  const std::set<const Object*> late = late_queries(plan);
  std::vector<Statement> statements;
  const auto add = [&](const auto& is_due) { add_creations(plan, is_due, statements); };
  for (const char* type : {"type", "sequence"}) {
    add([&](const Object& object) { return object.type == type; });
  }
  if (with_queries) {
    add([&](const Object& object) { return is_query(object) && !late.contains(&object); });
  }
  for (const TablePlan* table : parents_first(plan)) {
    if (!table->is_rebuilt) continue;
    statements.push_back(
        {table->definition->create(table->sql_name()), table->name(), "make the table"});
  }
  if (with_queries) add([&](const Object& object) { return late.contains(&object); });
  add([](const Object& object) { return object.type == "comment" && !is_on_index(object); });
  return statements;
}

std::vector<Statement> indexes_of(const Plan& plan) {
  std::vector<Statement> statements;
  add_creations(plan, [](const Object& object) { return object.type == "index"; }, statements);
  add_creations(plan, is_on_index, statements);
  return statements;
}

std::string removal_of(const Object& object) {
  if (object.type == "comment") return fmt::format("COMMENT ON {} IS NULL", object.target);
  return "DROP " + object.target;
}

std::string column_list(const TablePlan& table) {
  std::vector<std::string> names;
  for (const ColumnDefinition& column : table.definition->stored_columns()) {
    names.push_back(kDialect.quote(column.name));
  }
  return join(names, ", ");
}

std::string named_rows(const TablePlan& table) {
  std::vector<std::string> values;
  for (const ColumnDefinition& column : table.definition->stored_columns()) {
    values.push_back(
        fmt::format("r.{} AS {}", value_at(values.size()), kDialect.quote(column.name)));
  }
  return fmt::format("SELECT {} FROM ({}) AS r{}", join(values, ", "), table.rows,
                     table.edits.empty() ? "" : " ORDER BY r.place");
}

bool hides_rowid(const TablePlan& table) {
  return std::ranges::any_of(table.definition->columns, [](const ColumnDefinition& column) {
    return equals_ignoring_case(column.name, "rowid");
  });
}

bool refers_to_itself(const TablePlan& table) {
  return std::ranges::any_of(table.definition->foreign_keys(),
                             [&](const ForeignKey& key) { return table.is_parent_in(table, key); });
}

Result<std::vector<std::string>> refill_from(const Workbench& bench, const TablePlan& table,
                                             const std::string& stash) {
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) FROM {}", table.sql_name(), column_list(table), stash);
  const auto remove_level = [&](const std::string& from) {
    return fmt::format("DELETE FROM {} AS r WHERE {}", from, has_no_parent_in(from, table));
  };
  std::vector<std::string> statements;
  if (refers_to_itself(table)) {
    const std::string levels = "memory.main.levels";
    TRY(bench.instance.run(
        fmt::format("CREATE OR REPLACE TABLE {} AS {}", levels, named_rows(table))));
    while (integer_in(TRY(bench.instance.value(remove_level(levels)))) > 0) {
      statements.push_back(fmt::format("{} AS r WHERE {}", insert, has_no_parent_in(stash, table)));
      statements.push_back(remove_level(stash));
    }
  }
  statements.insert(statements.end(), {insert, "DROP TABLE " + stash});
  return statements;
}

}  // namespace agents::engines::duckdb
