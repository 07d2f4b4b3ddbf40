#include "engines/duckdb/merge/narrowing.hpp"

#include <algorithm>

#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "engines/duckdb/merge/fields.hpp"

namespace agents::engines::duckdb {
namespace {

struct StoredColumn {
  std::size_t index = 0;  // Among all columns.
  std::string name;
  std::string type;

  [[nodiscard]] std::string exact(const std::string& value) const {
    if (type == "FLOAT" || type == "DOUBLE") return value + "::BIT";
    return compares_exactly(type) ? value : field_of(value, type);
  }
};

std::vector<StoredColumn> stored_columns_of(const Table& table) {
  std::vector<StoredColumn> columns;
  for (std::size_t i = 0; i < table.info.columns.size(); ++i) {
    const ColumnInfo& column = table.info.columns[i];
    if (!column.generated) columns.push_back({i, column.name, table.stored_types[i]});
  }
  return columns;
}

// Over stored_rows().
std::vector<std::string> exact_values(const Table& table, bool only_key) {
  const std::vector<std::string>& key = table.info.primary_key;
  const std::vector<StoredColumn> columns = stored_columns_of(table);
  std::vector<std::string> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (only_key && !key.empty() && std::ranges::count(key, columns[i].name) == 0) continue;
    values.push_back(columns[i].exact(value_at(i)));
  }
  return values;
}

std::string digest_of_key(const Table& table) {
  return fmt::format("hash({})", join(exact_values(table, true), ", "));
}

std::string noted_rows(const Table& table) {
  return stored_rows(table) + " WHERE id IN (FROM differing)";
}

// Of the rows noted last, whatever their order.
Result<Row> sum_up(const Instance& instance, const Table& table) {
  const std::string order = ", 'ASC NULLS LAST'";
  return TRY(instance.all(
                 fmt::format("SELECT sum((digest >> 64)::UBIGINT)::VARCHAR, sum((digest & "
                             "{}::UHUGEINT)::UBIGINT)::VARCHAR"
                             " FROM (SELECT md5_number(create_sort_key({}{})) AS digest FROM {})",
                             UINT64_MAX, join(exact_values(table, false), order + ", "), order,
                             noted_rows(table))))
      .front();
}

Projection exact_projection(const Table& one, const Table& other) {
  const std::vector<StoredColumn> first = stored_columns_of(one);
  const std::vector<StoredColumn> second = stored_columns_of(other);
  Projection projection;
  for (std::size_t i = 0; i < first.size(); ++i) {
    projection.shape.columns.push_back({first[i].name, rows::RowShape::Presence::kBoth});
    projection.columns.push_back({.before = first[i].exact(column_at(first[i].index)),
                                  .after = second[i].exact(column_at(second[i].index)),
                                  .places = std::pair(first[i].index, second[i].index)});
  }
  return projection;
}

}  // namespace

bool are_alike(const Table& one, const Table& other) {
  return one.info.primary_key == other.info.primary_key &&
         std::ranges::equal(
             stored_columns_of(one), stored_columns_of(other),
             [](const auto& a, const auto& b) { return a.name == b.name && a.type == b.type; });
}

Result<std::int64_t> note_differing_rows(const Workbench& bench, const std::string& table, Role one,
                                         Role other) {
  const Three<const Table*> tables = bench.tables(table);
  return find_differing_rowids(bench.instance, {*tables[one], bench.states[one]->blocks},
                               {*tables[other], bench.states[other]->blocks},
                               exact_projection(*tables[one], *tables[other]), bench.job.context);
}

Result<void> note_their_keys(const Workbench& bench, const std::string& table, Role one, Role other,
                             const std::string& keys) {
  const Three<const Table*> tables = bench.tables(table);
  return bench.instance.run(fmt::format(
      "CREATE OR REPLACE TABLE {0} AS SELECT {1} AS digest FROM {2} UNION ALL SELECT {1} FROM {3}",
      keys, digest_of_key(*tables[one]), noted_rows(*tables[one]), noted_rows(*tables[other])));
}

std::string is_under(const std::string& keys, const Table& table) {
  return fmt::format("({} IN (FROM {}))", digest_of_key(table), keys);
}

Result<bool> hold_same_rows(const Workbench& bench, const std::string& table, Role one, Role other,
                            bool in_order) {
  const Three<const Table*> tables = bench.tables(table);
  if (tables[one] == tables[other]) return true;
  const StoredStates states{bench.instance, *bench.states[one], *bench.states[other]};
  if (TRY(have_same_rows(states, *tables[one], *tables[other]))) return true;
  if (in_order) return false;
  const std::uint64_t count = TRY(count_rows(bench.instance, *tables[one]));
  if (count != TRY(count_rows(bench.instance, *tables[other]))) return false;
  TRY(note_differing_rows(bench, table, one, other));
  const Row sums = TRY(sum_up(bench.instance, *tables[one]));
  return sums == TRY(sum_up(bench.instance, *tables[other]));
}

}  // namespace agents::engines::duckdb
