#include "engines/duckdb/schema/lineage.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb {
namespace {

// They run a string, or show the least and greatest values and samples.
constexpr std::string_view kRevealing =
    "query( query_table( histogram_values( json_execute_serialized_sql *storage_info "
    "*segment_info duckdb_table_sample create_fts_index read_duckdb(";
constexpr std::string_view kDataEndings = ".csv .tsv .txt .parquet .json .jsonl .ndjson";
constexpr std::string_view kDatabaseEndings = "db ddb duckdb";

// However it is confined, DuckDB may read its own file. So what is read must be named plainly.
bool names_data_files(std::span<const sql::Token> tokens, std::size_t at) {
  const auto is_data = [&](std::size_t i) {
    if (i >= tokens.size() || !tokens[i].text.starts_with('\'')) return false;
    std::string path = to_lower(tokens[i].unquoted());
    if (path.ends_with(".gz") || path.ends_with(".zst")) path.resize(path.rfind('.'));
    return std::ranges::any_of(split(kDataEndings, ' '),
                               [&](auto ending) { return path.ends_with(ending); });
  };
  if (!sql::is_at(tokens, at, "[")) {
    return is_data(at) && (at + 1 == tokens.size() || sql::is_at(tokens, at + 1, ", ( ) WITH"));
  }
  while (is_data(at + 1) && sql::is_at(tokens, at + 2, ",")) at += 2;
  return is_data(at + 1) && sql::is_at(tokens, at + 2, "]") && sql::is_at(tokens, at + 3, ", )");
}

// FROM 'shop.duckdb' reads a table of that file.
bool names_database_file(std::span<const sql::Token> tokens, std::size_t at) {
  if (!sql::is_at(tokens, at - 1, "FROM JOIN , . : ( SUMMARIZE TABLE PIVOT UNPIVOT")) return false;
  const std::string name = tokens[at].spelled();
  const bool has_ending = contains(name, '.') || tokens[at - 1].is(".");
  return has_ending && sql::Token{.text = split(name, '.').back()}.is_one_of(kDatabaseEndings);
}

std::string find_revealing(std::span<const sql::Token> tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (names_database_file(tokens, at)) return tokens[at].spelled();
    if (tokens[0].is("COPY") && tokens[at].is("FROM") && !names_data_files(tokens, at + 1)) {
      return "COPY";
    }
    if (!sql::is_at(tokens, at + 1, "(")) continue;
    std::string name = to_lower(tokens[at].spelled());
    const bool reads_files = name.starts_with("read_") || name == "sniff_csv";
    if (reads_files && !sql::is_at(tokens, at - 1, "INTO TABLE EXISTS REFERENCES ON") &&
        !names_data_files(tokens, at + 2)) {
      return name;
    }
    // Beside the aggregate there is a table macro, which takes a table's name.
    if (name == "histogram" && !sql::is_at(tokens, at - 1, "SELECT")) return name;
  }
  return sql::first_matching(tokens, kRevealing);
}

}  // namespace

Result<sql::Lineage> read_lineage(const Instance& instance) {
  const auto read = [&](const std::string& query) -> Result<sql::Records> {
    sql::Records records;
    for (const Row& row : TRY(instance.all(query))) records.push_back(sql::to_record(row));
    return records;
  };
  sql::Lineage lineage{.strings_may_be_names = true, .find_revealing = find_revealing};
  // A macro can take the place of any function that is not named in full.
  lineage.relations = TRY(read(R"sql(
    SELECT schema_name, table_name, kind,
      system.main.list_contains(system.main.current_schemas(true), schema_name), query
    FROM (SELECT schema_name, table_name, 'table' AS kind, '' AS query FROM system.main.duckdb_tables()
      UNION ALL SELECT schema_name, view_name, 'view', sql FROM system.main.duckdb_views()
      WHERE NOT internal))sql"));
  lineage.columns = TRY(read(R"sql(
    SELECT schema_name, table_name, column_name, column_default FROM system.main.duckdb_columns()
    WHERE NOT internal ORDER BY column_index)sql"));
  lineage.copies = TRY(read(R"sql(
    SELECT schema_name, table_name, UNNEST(constraint_column_names), schema_name, referenced_table,
      UNNEST(referenced_column_names)
    FROM system.main.duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY')sql"));
  lineage.routines = TRY(read(R"sql(
    SELECT function_name, macro_definition, function_type = 'macro'
    FROM system.main.duckdb_functions() WHERE NOT internal AND macro_definition IS NOT NULL)sql"));
  return lineage;
}

}  // namespace agents::engines::duckdb
