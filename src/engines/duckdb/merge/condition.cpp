#include "engines/duckdb/merge/condition.hpp"

#include "engines/duckdb/checkpoint/projection.hpp"
#include "engines/duckdb/sql/guard.hpp"
#include "sql/condition.hpp"

namespace agents::engines::duckdb {
namespace {

Result<void> mark_matches(const Workbench& bench, const Table& table, const std::string& condition,
                          std::vector<bool>& matches) {
  std::string columns;
  for (std::size_t i = 0; i < table.info.columns.size(); ++i) {
    columns += fmt::format(", {} AS {}", column_at(i), kDialect.quote(table.info.columns[i].name));
  }
  const std::string query = fmt::format(
      "SELECT agents_rowid FROM (SELECT rowid AS agents_rowid{} FROM {}) AS {} WHERE ({}\n)",
      columns, source_of(table), kDialect.quote(table.name), condition);
  const Instance& instance = bench.instance;
  return bench.within(table.database, [&]() -> Result<void> {
    const auto prepared = Guard(instance, {}, {}).prepare_query(query);
    if (!prepared) return Failure(prepared.error());
    Rows rows = TRY(instance.start(*prepared, Delivery::kWhole));
    for (Row row; TRY(rows.next(row));) {
      const auto id = static_cast<std::size_t>(integer_in(row.front()));
      if (id >= matches.size()) matches.resize(id + 1);
      matches[id] = true;
    }
    return {};
  });
}

}  // namespace

Result<Three<std::vector<bool>>> find_matches(const Workbench& bench, const std::string& table,
                                              const std::string& condition) {
  TRY(sql::check_one_expression(condition, kDialect));
  Three<std::vector<bool>> matches;
  bool one_is_unbound = false;
  for (const Role role : {Role::kTheirs, Role::kOurs}) {
    const auto marked = mark_matches(bench, *bench.tables(table)[role], condition, matches[role]);
    if (marked) continue;
    const Error& error = marked.error();
    if (error.code == ErrorCode::kReadOnly) return sql::unusable_condition("it would write");
    if (!is_refusal(error)) return Failure(error);
    const bool lacks_column = error.message.starts_with("Binder Error: Referenced column");
    if (!lacks_column || std::exchange(one_is_unbound, true)) {
      return sql::unusable_condition(reason_in(error));
    }
  }
  return matches;
}

}  // namespace agents::engines::duckdb
