#include "engines/mysql/schema/lineage.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"

namespace agents::engines::mysql {
namespace {

// Histograms, locked keys, other sessions' statements, and the words of earlier errors.
constexpr std::string_view kRevealing =
    "column_statistics column_stats processlist innodb_trx innodb_locks innodb_ft_* "
    "optimizer_trace query_cache_info _rowid";

std::string find_revealing(std::span<const sql::Token> tokens) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is("SHOW") &&
        tokens[at + 1].is_one_of("WARNINGS ERRORS ENGINE BINLOG RELAYLOG EXPLAIN ANALYZE")) {
      return "SHOW " + std::string(tokens[at + 1].text);
    }
    if (tokens[at].is("=") && tokens[at + 1].is("MESSAGE_TEXT")) return "MESSAGE_TEXT";
  }
  return sql::first_matching(tokens, kRevealing);
}

}  // namespace

Result<sql::Lineage> read_lineage(Link& link) {
  // By name, since a script may USE another. The limit overrides sql_select_limit.
  const auto read = [&](std::string_view query, std::string_view rest = {}) {
    return link.records(fmt::format("{} = {} {} LIMIT 1000000000", query,
                                    text_literal(link.address().database), rest));
  };
  sql::Lineage lineage{.find_revealing = find_revealing};
  lineage.relations =
      TRY(read("SELECT '', table_name, 'table', 1, '' FROM information_schema.tables"
               " WHERE table_type <> 'VIEW' AND table_schema"));
  for (Record& view : TRY(read("SELECT '', table_name, 'view', 1, view_definition"
                               " FROM information_schema.views WHERE table_schema"))) {
    lineage.relations.push_back(std::move(view));
  }
  lineage.columns =
      TRY(read("SELECT '', table_name, column_name, generation_expression"
               " FROM information_schema.columns WHERE table_schema",
               "ORDER BY ordinal_position"));
  lineage.copies =
      TRY(read("SELECT '', table_name, column_name, '', referenced_table_name,"
               " referenced_column_name FROM information_schema.key_column_usage"
               " WHERE referenced_table_name IS NOT NULL AND table_schema"));
  lineage.routines =
      TRY(read("SELECT routine_name, routine_definition, 0 FROM information_schema.routines"
               " WHERE routine_schema"));
  lineage.triggers =
      TRY(read("SELECT '', event_object_table, trigger_name, action_statement"
               " FROM information_schema.triggers WHERE event_object_schema"));
  return lineage;
}

}  // namespace agents::engines::mysql
