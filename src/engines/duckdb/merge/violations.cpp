#include "engines/duckdb/merge/violations.hpp"

#include <algorithm>

#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/schema/ddl.hpp"

namespace agents::engines::duckdb {
namespace {

// The rows of the result, with the names and collations that a constraint expects.
std::string checked_rows(const TablePlan& table) {
  std::string values;
  std::size_t place = 0;
  for (const ColumnDefinition& column : table.definition->stored_columns()) {
    const std::vector<std::string_view> words = split(column.options, ' ');
    const bool is_collated = words.size() > 1 && words[0] == "COLLATE";
    values += fmt::format(", r.{} {} AS {}", value_at(place++),
                          is_collated ? fmt::format("COLLATE {}", words[1]) : "",
                          kDialect.quote(column.name));
  }
  return fmt::format("(SELECT r.edited AS agents_edited{} FROM ({}) AS r)", values, table.rows);
}

// Of columns by name, and expressions. An index heeds no collation, and neither does a sort key.
struct IndexKey {
  std::string is_whole;
  std::string value;

  IndexKey(const TablePlan& table, const std::vector<std::string>& parts) {
    std::vector<std::string> conditions;
    std::vector<std::string> keys;
    for (const std::string& part : parts) {
      const bool is_column = std::ranges::any_of(table.definition->columns, [&](const auto& each) {
        return equals_ignoring_case(each.name, part);
      });
      const std::string expression = is_column ? kDialect.quote(part) : "(" + part + ")";
      conditions.push_back(expression + " IS NOT NULL");
      keys.push_back(expression + ", 'ASC NULLS LAST'");
    }
    is_whole = join(conditions, " AND ");
    value = fmt::format("create_sort_key({})", join(keys, ", "));
  }
};

class ViolationFinder {
 public:
  ViolationFinder(const Workbench& bench, const Plan& plan, const TablePlan& table,
                  const Table& made)
      : bench_(bench), plan_(plan), table_(table), made_(made), shown_(made.info.primary_key) {
    if (!shown_.empty()) return;
    for (const auto& column : table.definition->stored_columns()) shown_.push_back(column.name);
  }

  Result<void> check_own_rows() const {
    for (const ColumnInfo& column : made_.info.columns) {
      if (column.nullable) continue;
      TRY(report("WHERE " + kDialect.quote(column.name) + " IS NULL",
                 fmt::format("NOT NULL: {} would have no value", column.name), column.name));
    }
    for (const Row& check : TRY(Catalog{bench_.instance, made_.database}.list(
             "constraints", "constraint_name, expression, constraint_text",
             fmt::format("AND constraint_type = 'CHECK' AND schema_name = {} AND table_name = {}",
                         literal(made_.schema), literal(made_.name))))) {
      TRY(report(fmt::format("WHERE NOT CAST({} AS BOOLEAN)", text_in(check[1])),
                 fmt::format("{}: the row would fail {}", text_in(check[0]), text_in(check[2]))));
    }
    return {};
  }

  Result<void> check_unique_keys() const {
    std::map<std::string, std::vector<std::string>> keys;
    for (const IndexInfo& index : made_.info.indexes) {
      if (index.unique) keys[index.name] = index.columns;
    }
    for (const ObjectPlan& each : plan_.objects) {
      if (each.result && each.result->table == table_.name() &&
          each.result->definition.starts_with("CREATE UNIQUE INDEX")) {
        keys[each.result->bare_name] = index_parts(each.result->definition);
      }
    }
    for (const auto& [name, parts] : keys) {
      const IndexKey key(table_, parts);
      TRY(report(
          fmt::format("WHERE {} WINDOW alike AS (PARTITION BY {}) QUALIFY count(*) OVER alike"
                      " > 1 AND agents_edited = bool_or(agents_edited) OVER alike",
                      key.is_whole, key.value),
          fmt::format("{}: another row has the same unique {}", name, join(parts, ", "))));
    }
    return {};
  }

  Result<void> check_foreign_keys() const {
    for (const ForeignKeyInfo& key : made_.info.foreign_keys) {
      const TablePlan* parent = plan_.table(key.referenced_table);
      if (parent == nullptr || !parent->definition) continue;
      if (!parent->changes() && !table_.changes()) continue;
      const IndexKey child_key(table_, key.columns);
      TRY(report(fmt::format("WHERE {} AND {} NOT IN (SELECT {} FROM {})", child_key.is_whole,
                             child_key.value, IndexKey(*parent, key.referenced_columns).value,
                             checked_rows(*parent)),
                 fmt::format("{}: its foreign key ({}) would have no parent in {}", key.name,
                             join(key.columns, ", "), parent->name())));
    }
    return {};
  }

 private:
  Result<void> report(const std::string& clauses, const std::string& reason,
                      const std::string& column = {}) const {
    std::string cells;
    for (const std::string& name : shown_) cells += kDialect.quote(name) + ", ";
    const auto found = bench_.instance.all(fmt::format(
        "SELECT {}count(*) OVER () FROM (FROM {} AS {} {}) ORDER BY ALL LIMIT {}", cells,
        checked_rows(table_), kDialect.quote(made_.name), clauses, Conflicts::kMaxListed));
    if (!found) return is_refusal(found.error()) ? Result<void>() : Failure(found.error());
    for (const Row& row : *found) {
      Conflict conflict{.kind = Conflict::Kind::kConstraint,
                        .object = table_.name(),
                        .column = column,
                        .reason = reason};
      for (std::size_t i = 0; i < shown_.size(); ++i) conflict.key.push_back({shown_[i], row[i]});
      bench_.merge.block(std::move(conflict));
    }
    if (found->empty()) return {};
    const auto total = static_cast<std::uint64_t>(integer_in(found->front().back()));
    bench_.merge.conflicts.count += total - found->size();
    return {};
  }

  const Workbench& bench_;
  const Plan& plan_;
  const TablePlan& table_;
  const Table& made_;
  std::vector<std::string> shown_;  // The columns by which a row is named.
};

}  // namespace

Result<bool> list_violations(const Workbench& bench, const Plan& plan,
                             const std::string& database) {
  const std::uint64_t known = bench.merge.conflicts.count;
  for (const Table& made : TRY(describe_tables({bench.instance, database}))) {
    const TablePlan* table = plan.table(made.info.name);
    if (!made.holds_rows() || table == nullptr || !table->definition) continue;
    const ViolationFinder finder(bench, plan, *table, made);
    const bool gets_index = std::ranges::any_of(plan.objects, [&](const ObjectPlan& each) {
      return each.is_made && each.result->table == table->name();
    });
    if (table->changes()) TRY(finder.check_own_rows());
    if (table->changes() || gets_index) TRY(finder.check_unique_keys());
    TRY(finder.check_foreign_keys());
  }
  return bench.merge.conflicts.count > known;
}

}  // namespace agents::engines::duckdb
