#include "engines/postgres/merge/violations.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// The classes of SQLSTATEs for rows that do not fit, and definitions that lack what they need.
constexpr std::array<std::string_view, 7> kMisfits = {"0A", "22", "23", "2B", "3F", "42", "55"};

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

// From "Failing row contains (1, 7, 3).", in whatever language.
std::vector<Cell> key_of_failing_row(const std::string& detail, const rows::Table& table) {
  const std::size_t start = detail.find('(') + 1;
  const std::size_t end = detail.rfind(')');
  if (start == 0 || end == std::string::npos || end < start) return {};
  const Texts values = items_of(detail.substr(start, end - start), table.columns.size());
  if (values.size() != table.columns.size()) return {};
  Texts key;
  for (const std::size_t at : table.key) key.push_back(values[at]);
  return cells_in(table, table.key_names(), key);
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

// As far as the server's message tells. A duplicate or an orphan is known only by its values.
Violation violation_in(const Refusal& refusal, const rows::Table& table) {
  Violation violation{refusal.state, table.name, refusal.constraint, refusal.column, {}};
  if (refusal.state == "23502" || refusal.state == "23514") {
    violation.key = key_of_failing_row(refusal.detail, table);
  } else {
    const NamedValues found = values_in(refusal.detail);
    violation.key = cells_in(table, found.names, found.values);
  }
  return violation;
}

// Empty if it has no name to go by.
std::string in_plain_words(const Violation& violation) {
  const std::string name = quote(violation.constraint);
  if (violation.state == "23503" || violation.state == "23001") {
    return "a row would be without its parent, against the foreign key " + name;
  }
  if (violation.state == "23505") {
    return "two rows would have one value, against the unique " + name;
  }
  if (violation.state == "23502" && !violation.column.empty()) {
    return quote(violation.column) + " would be NULL, against its NOT NULL";
  }
  return violation.constraint.empty() ? "" : "a row would break the constraint " + name;
}

}  // namespace

bool is_misfit(const Link& link, const Error& error) {
  const Refusal& refusal = link.refusal();
  return error.code == ErrorCode::kEngine &&
         std::ranges::count(kMisfits, refusal.state.substr(0, 2)) > 0 &&
         contains(error.message + error.cause, refusal.message);
}

Conflict to_conflict(const Violation& violation) {
  return {.kind = Conflict::Kind::kConstraint,
          .object = violation.table,
          .key = violation.key,
          .column = violation.column,
          .reason = in_plain_words(violation)};
}

Conflict conflict_behind(const Refusal& refusal, const Error& error, const std::string& culprit,
                         const rows::Snapshot& goal) {
  const std::string table =
      refusal.table.empty() ? culprit : display_name(refusal.schema, refusal.table);
  if (!refusal.state.starts_with("23")) {
    return {.kind = Conflict::Kind::kSchema,
            .object = table,
            .reason = error.message + (error.cause.empty() ? "" : ": " + error.cause)};
  }
  const rows::Table unknown{.name = table};
  const rows::Table* wanted = goal.table(table);
  Conflict conflict = to_conflict(violation_in(refusal, wanted != nullptr ? *wanted : unknown));
  if (conflict.reason.empty()) conflict.reason = refusal.message;
  return conflict;
}

}  // namespace agents::engines::postgres
