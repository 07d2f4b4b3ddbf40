#include "engines/duckdb/merge/script_rows.hpp"

#include <algorithm>
#include <set>

#include "engines/duckdb/checkpoint/projection.hpp"
#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/merge/literals.hpp"
#include "engines/duckdb/merge/statements.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::size_t kInsertBytes = std::size_t{64} << 10U;

std::string literals_of(const std::vector<ColumnDefinition>& columns, const std::string& alias) {
  std::vector<std::string> literals;
  literals.reserve(columns.size());
  for (const ColumnDefinition& column : columns) {
    literals.push_back(literal_of(alias + "." + value_at(literals.size()), column.type));
  }
  return join(literals, ", ");
}

// In lower case, the names of the columns that an index or a constraint ties to others.
std::set<std::string> tied_columns(const Plan& plan, const TablePlan& table) {
  std::vector<std::string> texts = table.definition->constraints;
  for (const ObjectPlan& each : plan.objects) {
    if (each.ours != nullptr && each.ours->type == "index" && each.ours->table == table.name()) {
      texts.push_back(each.ours->definition);
    }
  }
  std::set<std::string> tied;
  for (const std::string& text : texts) {
    std::set<std::string> named;
    for (const sql::Token& token : sql::tokenize(text, kDialect)) {
      for (const ColumnDefinition& column : table.definition->columns) {
        if (equals_ignoring_case(token.spelled(), column.name)) named.insert(to_lower(column.name));
      }
    }
    if (!text.starts_with("CHECK") || named.size() > 1) tied.merge(named);
  }
  for (const IndexInfo& index : table.ours->info.indexes) {
    for (const std::string& name : index.columns) tied.insert(to_lower(name));
  }
  return tied;
}

// Whether an update from `o` to `e` has to be a delete and an insert.
std::string moves_row(const Plan& plan, const TablePlan& table) {
  const std::set<std::string> tied = tied_columns(plan, table);
  std::vector<std::string> conditions;
  for (const ColumnDefinition& column : table.definition->stored_columns()) {
    const std::string value = value_at(conditions.size());
    const bool is_nested =
        column.type.ends_with(']') || column.type == "VARIANT" ||
        sql::tokenize(column.type, kDialect).front().is_one_of("STRUCT MAP UNION");
    std::string condition =
        fmt::format("{} IS DISTINCT FROM {}", field_of("o." + value, column.type),
                    field_of("e." + value, column.type));
    if (!is_nested && !tied.contains(to_lower(column.name))) {
      condition = column.type == "VARCHAR"
                      ? "false"
                      : fmt::format("({0} AND o.{1} IS NOT DISTINCT FROM e.{1})", condition, value);
    }
    conditions.push_back(std::move(condition));
  }
  return join(conditions, " OR ");
}

}  // namespace

Result<ScriptedEdits> ScriptedEdits::of(const Workbench& bench, const Plan& plan,
                                        const TablePlan& table) {
  ScriptedEdits edits(bench, table);
  edits.pairs_ = fmt::format("{} AS e LEFT JOIN {} AS o ON o.id = e.id", table.edits,
                             stored_rows(*table.ours));
  edits.moves_row_ =
      fmt::format("(e.id IS NOT NULL AND NOT e.goes AND ({}))", moves_row(plan, table));
  const Row counts =
      TRY(bench.instance.all(
              fmt::format("SELECT count_if({}), count_if(e.goes), count_if(e.id IS NULL) FROM {}",
                          edits.moves_row_, edits.pairs_)))
          .front();
  edits.moves_ = integer_in(counts[0]);
  edits.deletes_ = integer_in(counts[1]);
  edits.inserts_ = integer_in(counts[2]);
  return edits;
}

Result<void> ScriptedEdits::for_each(const std::string& condition,
                                     const std::function<Result<void>(Row&)>& visit) const {
  return bench_->instance.stream(
      fmt::format("SELECT {}, {} FROM {} WHERE {} ORDER BY e.place", literals_of(columns_, "o"),
                  literals_of(columns_, "e"), pairs_, condition),
      visit, bench_->job.context);
}

std::string ScriptedEdits::row_condition(const Row& literals) const {
  const std::vector<std::string>& key = table_->ours->info.primary_key;
  std::vector<std::string> conditions;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const ColumnDefinition& column = columns_[i];
    if (!key.empty() && std::ranges::count(key, column.name) == 0) continue;
    const std::string name = kDialect.quote(column.name);
    const std::string value = text_in(literals[i]);
    if (value == "NULL") {
      conditions.push_back(name + " IS NULL");
    } else if (compares_exactly(column.type) ||
               (column.type == "VARCHAR" && !column.options.starts_with("COLLATE"))) {
      conditions.push_back(fmt::format("{} = {}", name, value));
    } else {
      conditions.push_back(field_of(name, column.type) + " = " + field_of(value, column.type));
    }
  }
  return join(conditions, " AND ");
}

Result<void> ScriptedEdits::write_deletes(const std::string& target,
                                          const StatementSink& sink) const {
  return for_each("e.goes OR " + moves_row_, [&](const Row& literals) {
    std::string condition = row_condition(literals);
    if (table_->ours->info.primary_key.empty()) {
      condition = fmt::format("rowid = (SELECT max(rowid) FROM {} WHERE {})", target, condition);
    }
    return sink(fmt::format("DELETE FROM {} WHERE {}", target, condition));
  });
}

Result<void> ScriptedEdits::write_the_rest(const std::string& target,
                                           const StatementSink& sink) const {
  TRY(for_each("e.id IS NOT NULL AND NOT e.goes AND NOT " + moves_row_, [&](const Row& literals) {
    std::vector<std::string> settings;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Value& value = literals[columns_.size() + i];
      if (value == literals[i]) continue;
      settings.push_back(fmt::format("{} = {}", kDialect.quote(columns_[i].name), text_in(value)));
    }
    if (settings.empty()) return Result<void>();
    return sink(fmt::format("UPDATE {} SET {} WHERE {}", target, join(settings, ", "),
                            row_condition(literals)));
  }));
  return write_inserts(
      *bench_, *table_,
      fmt::format("SELECT e.* FROM {} WHERE e.id IS NULL OR {}", pairs_, moves_row_), target, sink);
}

Result<void> write_inserts(const Workbench& bench, const TablePlan& table, const std::string& query,
                           const std::string& target, const StatementSink& sink) {
  const std::string head = fmt::format("INSERT INTO {} ({}) VALUES", target, column_list(table));
  // DuckDB takes no row in the same statement as its parent.
  const std::size_t limit = refers_to_itself(table) ? 0 : kInsertBytes;
  std::string rows;
  const auto flush = [&] { return sink(head + std::exchange(rows, {})); };
  const auto add = [&](const Row& literals) {
    std::vector<std::string> values(literals.size());
    std::ranges::transform(literals, values.begin(), text_in);
    rows += fmt::format("{}\n  ({})", rows.empty() ? "" : ",", join(values, ", "));
    return rows.size() > limit ? flush() : Result<void>();
  };
  TRY(bench.instance.stream(
      fmt::format("SELECT {} FROM ({}) AS r ORDER BY r.place",
                  literals_of(table.definition->stored_columns(), "r"), query),
      add, bench.job.context));
  return rows.empty() ? Result<void>() : flush();
}

}  // namespace agents::engines::duckdb
