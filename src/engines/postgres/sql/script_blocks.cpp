#include "engines/postgres/sql/script_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/sql/commands.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

// The setting that the words after SET, SET LOCAL or SET SESSION name.
std::string setting_in(const std::vector<Token>& head, std::size_t at) {
  if (head[at].is("TIME")) return "timezone";
  if (head[at].is("SCHEMA")) return "search_path";
  if (head[at].is("SESSION")) return "session_authorization";
  const std::string name = to_lower(head[at].unquoted());
  return head[at + 1].is(".") ? name + "." + to_lower(head[at + 2].unquoted()) : name;
}

bool asks_for_read_only(std::string_view statement) {
  return std::ranges::any_of(sql::first_tokens(statement, 16, kDialect),
                             [](const Token& token) { return token.is("ONLY"); });
}

// The real transaction has the script's level from its start, and a savepoint could not change it.
bool sets_only_its_transaction(const std::vector<Token>& head) {
  const std::size_t at = head[1].is_one_of("LOCAL SESSION") ? 2 : 1;
  return head[0].is("SET") && (head[at].is("transaction_isolation") ||
                               (head[at].is("TRANSACTION") && !head[at + 1].is("SNAPSHOT")));
}

}  // namespace

void ScriptBlocks::start_over() {
  open_ = label_pending_ = label_committed_ = false;
  before_set_local_.clear();
}

Result<void> ScriptBlocks::begin(std::string_view statement) {
  open_ = true;
  label_committed_ = label_committed_ || label_pending_;
  return asks_for_read_only(statement) ? link_.run("SET TRANSACTION READ ONLY") : Result<void>();
}

Result<void> ScriptBlocks::end() {
  open_ = false;
  TRY(check_deferred());
  for (const auto& [name, value] : std::exchange(before_set_local_, {})) {
    TRY(link_.query("SELECT pg_catalog.set_config($1, $2, true)", {name, value}));
  }
  return {};
}

Result<std::string> ScriptBlocks::prepare_for(std::string_view statement, bool adds_label) {
  // Those two also clean up after a failure, which is judged later.
  if (!sql::first_tokens(statement, 1, kDialect)[0].is_one_of("ROLLBACK RELEASE")) {
    if (!open_ && std::exchange(label_pending_, false)) label_committed_ = true;
    label_pending_ = label_pending_ || adds_label;
    may_commit_ = may_commit(statement);
    may_run_alone_ = may_need_to_run_alone(statement);
  }
  if (sets_encoding(statement)) return {};
  if (!link_.in_transaction()) return std::string(statement);
  if (sets_only_its_transaction(sql::first_tokens(statement, 4, kDialect))) {
    return asks_for_read_only(statement) ? "SET TRANSACTION READ ONLY" : "";
  }
  TRY(keep_books(statement));
  return TRY(reindex_partitions(statement)) ? "" : std::string(statement);
}

sql::Need ScriptBlocks::need_shown_by_failure() const {
  const std::string& state = link_.state();
  if (state == "55P04" && label_committed_) return sql::Need::kCommitBefore;
  const bool alone = may_commit_ ? state == "2D000" : may_run_alone_ && state == "25001";
  return alone && !open_ ? sql::Need::kNoTransaction : sql::Need::kNothing;
}

// The server would commit after each partition, and so refuses the whole in a transaction.
Result<bool> ScriptBlocks::reindex_partitions(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 1, kDialect);
  if (!head[0].is("REINDEX")) return false;
  const std::vector<Token> tokens = sql::tokenize(statement, link_.dialect());
  const auto kind =
      std::ranges::find_if(tokens, [](auto& t) { return t.is_one_of("TABLE INDEX"); });
  const Command name = name_at({kind, tokens.end()}, 1);
  if (name.empty() || &name.back() != &tokens.back()) return false;
  const Records tree =
      TRY(link_.query(R"sql(
    SELECT relid, isleaf AND relkind <> 'f' FROM pg_catalog.pg_partition_tree($1::pg_catalog.regclass)
    JOIN pg_catalog.pg_class ON oid = relid ORDER BY level, relid)sql",
                      {std::string(sql::text_between(name.front(), name.back()))}));
  for (const Record& part : tree) {
    if (part[1] != "t") continue;
    TRY(link_.query(fmt::format("{} {}", sql::text_between(tokens.front(), *kind), part[0])));
  }
  return !tree.empty();
}

Result<void> ScriptBlocks::keep_books(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 5, kDialect);
  if (head[0].is_one_of("INSERT UPDATE DELETE MERGE COPY WITH SELECT DO CALL")) unchecked_ = true;
  // A table with checks pending cannot be altered. Run by itself, the statement would meet none.
  if (head[0].is_one_of("ALTER CREATE DROP TRUNCATE REINDEX CLUSTER")) return settle();
  if (!open_) return {};
  if (head[0].is("SET") && head[1].is("LOCAL")) return remember(setting_in(head, 2));
  if (head[0].is("SET")) before_set_local_.erase(setting_in(head, head[1].is("SESSION") ? 2 : 1));
  if (!head[0].is("SELECT")) return {};
  const std::vector<Token> tokens = sql::tokenize(statement, link_.dialect());
  const bool local = std::ranges::none_of(tokens, [](const Token& t) { return t.is("false"); });
  for (std::size_t at = 0; local && at + 2 < tokens.size(); ++at) {
    if (tokens[at].is("set_config")) TRY(remember(to_lower(tokens[at + 2].unquoted())));
  }
  return {};
}

Result<void> ScriptBlocks::remember(const std::string& setting) {
  if (before_set_local_.contains(setting) || setting == "transaction") return {};
  before_set_local_[setting] =
      TRY(link_.record("SELECT pg_catalog.current_setting($1, true)", {setting}))[0];
  return {};
}

// By name, since ALL would go on applying to constraints that are created later.
Result<void> ScriptBlocks::check_deferred() {
  if (!std::exchange(unchecked_, false)) return {};
  const std::string names = TRY(link_.record(R"sql(
    SELECT string_agg(name, ', ') FROM (
      SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint
      WHERE has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)
      GROUP BY connamespace, conname HAVING bool_and(condeferred)) deferred (name))sql"))[0];
  if (names.empty()) return {};
  return link_.run("SET CONSTRAINTS " + names + " IMMEDIATE; SET CONSTRAINTS " + names +
                   " DEFERRED");
}

}  // namespace agents::engines::postgres
