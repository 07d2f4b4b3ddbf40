#include "engines/postgres/merge/evaluation.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/schema/live_tables.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/external_effects.hpp"
#include "engines/postgres/sql/values.hpp"
#include "sql/condition.hpp"

namespace agents::engines::postgres {
namespace {

// What is printed under these reads alike under the pinned settings.
constexpr const char* kPortableFormats =
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = "
    "3";

Result<void> reading_only(Link& link, const std::function<Result<void>()>& work) {
  return aside(link, [&]() -> Result<void> {
    TRY(link.run(
        fmt::format("SET LOCAL transaction_read_only = on; SET LOCAL statement_timeout = {}",
                    std::chrono::milliseconds(link.address().timeouts.statement).count())));
    return work();
  });
}

bool is_about_the_expression(const Error& error) {
  return error.code == ErrorCode::kEngine || error.code == ErrorCode::kReadOnly ||
         error.code == ErrorCode::kPermissionDenied;
}

Result<void> check_condition(const std::string& condition) {
  TRY(sql::check_one_expression(condition, kDialect));
  const auto admitted = check_is_query("SELECT " + condition);
  return admitted ? admitted : sql::unusable_condition(admitted.error().message);
}

// A type that is gone since counts as text.
Result<std::vector<std::string>> present_types(Link& link, const RowView& view) {
  std::vector<std::string> types;
  types.reserve(view.columns.size());
  for (const RowView::Column& column : view.columns) {
    types.push_back(fmt::format("CASE WHEN to_regtype({0}) IS NULL THEN 'text' ELSE {0} END",
                                string_constant(column.type)));
  }
  return link.record("SELECT " + join(types, ", "));
}

// It takes the rows as $1, and gives the numbers of those that match.
Result<std::string> matching_query(Link& link, const std::string& condition, const RowView& view) {
  const std::vector<std::string> types = TRY(present_types(link, view));
  std::vector<std::string> stored;
  std::string generated;
  for (std::size_t i = 0; i < view.columns.size(); ++i) {
    const RowView::Column& column = view.columns[i];
    const std::string name = column.collation + " AS " + kDialect.quote(column.name);
    if (!column.generation.empty()) {
      generated += fmt::format(", ({})::{} {}", column.generation, types[i], name);
    } else if (column.place) {
      stored.push_back(value_at(*column.place, types[i]) + " " + name);
    } else {
      stored.push_back(fmt::format("(SELECT NULL::{} WHERE false) {}", types[i], name));
    }
  }
  return fmt::format(
      "SELECT source.fields[1] FROM (SELECT pg_catalog.convert_from(pg_catalog.decode(hex, 'hex'), "
      "{})::text[] FROM pg_catalog.unnest($1::text[]) hex OFFSET 0) source (fields) WHERE EXISTS ("
      "SELECT FROM (SELECT *{} FROM (SELECT {}) stored) {} WHERE (\n{}\n))",
      string_constant(view.charset.empty() ? link.reported("client_encoding") : view.charset),
      generated, join(stored, ", "), kDialect.quote(view.alias), condition);
}

}  // namespace

// The values go by way of their texts, since they are stored in other formats than the user's.
Result<std::vector<std::string>> evaluate_default(Link& link, const std::string& expression,
                                                  const rows::Column& column, std::size_t count) {
  std::vector<std::string> fields;
  const auto evaluated = reading_only(link, [&]() -> Result<void> {
    std::string texts;
    TRY(as_the_user(link, [&]() -> Result<void> {
      TRY(link.run(kPortableFormats));
      texts = TRY(link.record(fmt::format(
          "SELECT pg_catalog.array_agg(({})::{}::text) FROM pg_catalog.generate_series(1, {})",
          expression, column.type, count)))[0];
      return {};
    }));
    const LiveTable holder{.stored = {.columns = {column}}};
    return link.copy_out(
        fmt::format("COPY (SELECT value::{} FROM unnest({}::text[]) value) TO STDOUT {}",
                    column.type, string_constant(texts), holder.copy_options()),
        [&](std::string_view field) {
          fields.emplace_back(field);
          return Result<void>();
        });
  });
  if (evaluated) return fields;
  if (is_about_the_expression(evaluated.error())) return std::vector<std::string>();
  return Failure(evaluated.error());
}

Result<std::vector<bool>> evaluate_condition(Link& link, const std::string& condition,
                                             const RowView& view,
                                             std::span<const std::string_view> lines) {
  TRY(check_condition(condition));
  std::vector<std::size_t> places;
  for (const RowView::Column& column : view.columns) {
    if (column.place) places.push_back(places.size());
  }
  std::vector<std::string> rows(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    TRY(write_array(std::to_string(i), lines[i], places, [&](auto slice, bool /*is_last*/) {
      rows[i] += to_hex(slice);
      return Result<void>();
    }));
  }
  std::vector<bool> matches(lines.size());
  const auto evaluated = reading_only(link, [&]() -> Result<void> {
    const std::string query = TRY(matching_query(link, condition, view));
    return as_the_user(link, [&]() -> Result<void> {
      for (const Record& row : TRY(link.query(query, {"{" + join(rows, ",") + "}"}))) {
        matches.at(static_cast<std::size_t>(parse_integer(row.at(0)).value_or(0))) = true;
      }
      return {};
    });
  });
  if (evaluated) return matches;
  if (!is_about_the_expression(evaluated.error())) return Failure(evaluated.error());
  return sql::unusable_condition(evaluated.error().message);
}

}  // namespace agents::engines::postgres
