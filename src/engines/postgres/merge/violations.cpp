#include "engines/postgres/merge/violations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// The classes of SQLSTATEs for rows that do not fit, and definitions that lack what they need.
constexpr std::array<std::string_view, 7> kMisfits = {"0A", "22", "23", "2B", "3F", "42", "55"};

constexpr const char* kReferringColumns = R"sql(
  SELECT attname FROM pg_constraint k, unnest(conkey) WITH ORDINALITY parts (number, place), pg_attribute
  WHERE conrelid = $1::oid AND conname = $2 AND contype = 'f' AND (attrelid, attnum) = (conrelid, number)
  ORDER BY place)sql";

using Texts = std::vector<std::string>;

// The server separates the items of a list in a message so, and quotes no value.
Texts items_of(std::string_view list, std::size_t expected) {
  if (expected == 1) return {std::string(list)};
  Texts items;
  for (std::size_t at = list.find(", "); at != std::string_view::npos; at = list.find(", ")) {
    items.emplace_back(list.substr(0, at));
    list.remove_prefix(at + 2);
  }
  items.emplace_back(list);
  return items;
}

std::vector<Cell> cells_in(const rows::Table& table, const Texts& names, const Texts& values) {
  std::vector<Cell> cells;
  for (std::size_t i = 0; names.size() == values.size() && i < names.size(); ++i) {
    const auto column = std::ranges::find(table.columns, names[i], &rows::Column::name);
    const auto kind = column == table.columns.end() ? rows::ValueKind::kText : column->kind;
    cells.push_back({names[i], rows::to_value(kind, values[i])});
  }
  return cells;
}

Texts key_columns(const rows::Table& table) {
  Texts names;
  for (const std::size_t at : table.key) names.push_back(table.columns[at].name);
  return names;
}

// From "Failing row contains (1, 7, 3).", in whatever language.
std::vector<Cell> key_of_failing_row(const std::string& detail, const rows::Table& table) {
  const std::size_t start = detail.find('(') + 1;
  const std::size_t end = detail.rfind(')');
  if (start == 0 || end == std::string::npos || end < start) return {};
  const Texts values = items_of(detail.substr(start, end - start), table.columns.size());
  if (values.size() != table.columns.size()) return {};
  Texts key;
  for (const std::size_t at : table.key) key.push_back(values[at]);
  return cells_in(table, key_columns(table), key);
}

struct NamedValues {
  Texts names;
  Texts values;
};

// From "Key (a, b)=(1, 2) already exists."; an exclusion constraint gives two such.
NamedValues values_in(const std::string& detail) {
  const std::size_t middle = detail.find(")=(");
  const std::size_t start = detail.find('(') + 1;
  const std::size_t second = detail.find(")=(", middle + 1);
  const std::size_t end =
      detail.rfind(')', second == std::string::npos ? second : detail.rfind('(', second));
  if (middle == std::string::npos || start > middle || end < middle + 3) return {};
  NamedValues found{items_of(detail.substr(start, middle - start), 0)};
  for (std::string& name : found.names) {
    if (name.starts_with('"')) name = sql::tokenize(name, kDialect).front().spelled();
  }
  found.values = items_of(detail.substr(middle + 3, end - middle - 3), found.names.size());
  return found;
}

// The keys of the present rows that have those values, and so are in the way.
Result<Records> rows_with(Link& link, const LiveTable& table, const std::string& constraint,
                          NamedValues wanted) {
  const Records referring = TRY(link.query(kReferringColumns, {table.oid, constraint}));
  for (std::size_t i = 0; referring.size() == wanted.names.size() && i < referring.size(); ++i) {
    wanted.names[i] = referring[i][0];
  }
  Texts tests;
  for (const std::string& name : wanted.names) {
    tests.push_back(fmt::format("{} = ${}", kDialect.quote(name), tests.size() + 1));
  }
  Texts key = key_columns(table.stored);
  for (std::string& name : key) name = kDialect.quote(name);
  return link.query(
      fmt::format("SELECT {0} FROM ONLY {1} WHERE {2} ORDER BY {0} LIMIT {3}", join(key, ", "),
                  table.sql_name, join(tests, " AND "), Conflicts::kMaxListed),
      wanted.values);
}

// At least one, which is empty if the row is unknown.
std::vector<std::vector<Cell>> keys_of_violation(Link& link, const Refusal& refusal,
                                                 const rows::Table& table, const Capture& present) {
  if (refusal.state == "23502" || refusal.state == "23514") {
    return {key_of_failing_row(refusal.detail, table)};
  }
  const NamedValues found = values_in(refusal.detail);
  const auto live = std::ranges::find_if(
      present.live, [&](const LiveTable& each) { return each.stored.name == table.name; });
  std::vector<std::vector<Cell>> keys;
  if (live != present.live.end() && !live->stored.key.empty() && !found.values.empty()) {
    std::ignore = aside(link, [&]() -> Result<void> {
      for (const Record& key : TRY(rows_with(link, *live, refusal.constraint, found))) {
        keys.push_back(cells_in(live->stored, key_columns(live->stored), key));
      }
      return {};
    });
  }
  if (keys.empty()) keys.push_back(cells_in(table, found.names, found.values));
  return keys;
}

std::string in_plain_words(const Refusal& refusal) {
  const std::string name = quote(refusal.constraint);
  if (refusal.state == "23503" || refusal.state == "23001") {
    return "a row would be without its parent, against the foreign key " + name;
  }
  if (refusal.state == "23505") return "two rows would have one value, against the unique " + name;
  if (refusal.state == "23502" && !refusal.column.empty()) {
    return quote(refusal.column) + " would be NULL, against its NOT NULL";
  }
  if (refusal.constraint.empty()) return refusal.message;
  return "a row would break the constraint " + name;
}

}  // namespace

bool is_misfit(const Link& link, const Error& error) {
  const Refusal& refusal = link.refusal();
  return error.code == ErrorCode::kEngine &&
         std::ranges::count(kMisfits, refusal.state.substr(0, 2)) > 0 &&
         contains(error.message + error.cause, refusal.message);
}

std::vector<Conflict> conflicts_behind(Link& link, const Error& error, const std::string& culprit,
                                       const Capture& present, const rows::Snapshot& goal) {
  const Refusal refusal = link.refusal();
  const std::string table =
      refusal.table.empty() ? culprit : display_name(refusal.schema, refusal.table);
  if (!refusal.state.starts_with("23")) {
    return {{.kind = Conflict::Kind::kSchema,
             .object = table,
             .reason = error.message + (error.cause.empty() ? "" : ": " + error.cause)}};
  }
  const rows::Table unknown{.name = table};
  const rows::Table* wanted = goal.table(table);
  std::vector<Conflict> conflicts;
  for (std::vector<Cell>& key :
       keys_of_violation(link, refusal, wanted != nullptr ? *wanted : unknown, present)) {
    conflicts.push_back({.kind = Conflict::Kind::kConstraint,
                         .object = table,
                         .key = std::move(key),
                         .column = refusal.column,
                         .reason = in_plain_words(refusal)});
  }
  return conflicts;
}

}  // namespace agents::engines::postgres
