#include "engines/sqlite/schema/lineage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/statements.hpp"

namespace agents::engines::sqlite {
namespace {

// Raw pages, samples of keys, and the way to rename a column without ALTER.
constexpr std::string_view kRevealing = "sqlite_dbpage sqlite_stat[234] writable_schema";

Result<sql::Records> all_fields(const sqlite_api::Database& database, const std::string& query,
                                int count) {
  sql::Records records;
  TRY(database.for_each(query, {}, [&](const sqlite_api::Statement& row) {
    sql::Record& record = records.emplace_back();
    for (int i = 0; i < count; ++i) record.push_back(row.text(i));
  }));
  return records;
}

// No pragma tells a generated column's expression.
std::string declaration_of(std::string_view column, std::string_view table) {
  const std::vector<sql::Token> tokens = sql::tokenize(table, kDialect);
  const sql::Token* start = nullptr;
  int depth = 0;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (start != nullptr && depth == 1 && tokens[at].is_one_of(", )")) {
      return std::string(sql::text_between(*start, tokens[at - 1]));
    }
    if (depth == 1 && tokens[at - 1].is_one_of("( ,") && tokens[at].spelled() == column) {
      start = &tokens[at];
    }
    depth += static_cast<int>(tokens[at].is("(")) - static_cast<int>(tokens[at].is(")"));
  }
  return std::string(table);
}

// `entry` has the schema, type, name, table and text.
Result<void> add_relation(const sqlite_api::Database& database, const sql::Record& entry,
                          sql::Lineage& lineage) {
  const auto pragma = [&](std::string_view name, std::string_view table, int fields) {
    return all_fields(
        database, fmt::format("PRAGMA {}.{}({})", entry[0], name, kDialect.quote(table)), fields);
  };
  const std::string& name = entry[2];
  const bool is_virtual = sql::first_tokens(entry[4], 2, kDialect)[1].is("VIRTUAL");
  lineage.relations.push_back({"", name, is_virtual ? "virtual" : entry[1], "1", entry[4]});
  auto columns = pragma("table_xinfo", name, 7);
  // A broken view, or a table whose module is missing, cannot be read either.
  if (!columns && columns.error().code == ErrorCode::kEngine &&
      (is_virtual || entry[1] == "view")) {
    return {};
  }
  for (const sql::Record& column : TRY(std::move(columns))) {
    const std::string& kind = column[6];
    if (kind == "1") continue;  // A virtual table's own.
    lineage.columns.push_back(
        {"", name, column[1], kind == "0" ? "" : declaration_of(column[1], entry[4])});
  }
  for (const sql::Record& key : TRY(pragma("foreign_key_list", name, 5))) {
    std::string referenced = key[4];
    const std::string place = std::to_string(parse_integer(key[1]).value_or(0) + 1);
    for (const sql::Record& column : pragma("table_xinfo", key[2], 6).value_or(sql::Records())) {
      if (referenced.empty() && column[5] == place) referenced = column[1];
    }
    lineage.copies.push_back({"", name, key[3], "", key[2], referenced});
  }
  return {};
}

// What follows BEGIN.
std::string body_of_trigger(std::string_view definition) {
  const std::vector<sql::Token> tokens = sql::tokenize(definition, kDialect);
  const auto begin = std::ranges::find_if(tokens, [](auto& token) { return token.is("BEGIN"); });
  return std::string(begin == tokens.end() ? definition : sql::text_between(*begin, tokens.back()));
}

}  // namespace

Result<sql::Lineage> read_lineage(const sqlite_api::Database& database) {
  sql::Lineage lineage{.strings_may_be_names = true,
                       .find_revealing = [](std::span<const sql::Token> tokens) {
                         return sql::first_matching(tokens, kRevealing, true);
                       }};
  for (const sql::Record& entry :
       TRY(all_fields(database,
                      "SELECT 'main', type, name, tbl_name, sql FROM main.sqlite_schema UNION ALL "
                      "SELECT 'temp', type, name, tbl_name, sql FROM temp.sqlite_schema",
                      5))) {
    if (entry[1] == "trigger") {
      lineage.triggers.push_back({"", entry[3], entry[2], body_of_trigger(entry[4])});
    } else if (entry[1] != "index" && !entry[2].starts_with("sqlite_")) {
      TRY(add_relation(database, entry, lineage));
    }
  }
  return lineage;
}

}  // namespace agents::engines::sqlite
