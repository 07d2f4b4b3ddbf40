#include "engines/postgres/sql/script_analysis.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "engines/postgres/sandbox/statistics.hpp"
#include "engines/postgres/sql/commands.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::array<std::string_view, 5> kIsolationLevels = {
    "", "read uncommitted", "read committed", "repeatable read", "serializable"};

// As a place in kIsolationLevels.
std::size_t isolation_asked_by(const sql::Statement& statement) {
  const std::vector<sql::Token> head = sql::first_tokens(statement.text, 20, kDialect);
  if (statement.control != sql::TransactionControl::kBegin && !head[0].is("SET")) return 0;
  std::string level;
  for (std::size_t at = 0; at + 3 < head.size(); ++at) {
    const bool by_name = head[at].is_one_of("transaction_isolation default_transaction_isolation");
    if (!by_name && !(head[at].is("ISOLATION") && head[at + 1].is("LEVEL"))) continue;
    level = to_lower(head[at + 2].unquoted());
    if (head[at + 2].is_one_of("READ REPEATABLE")) level += " " + to_lower(head[at + 3].text);
  }
  const auto* found = std::ranges::find(kIsolationLevels, level);
  return found == kIsolationLevels.end()
             ? 0
             : static_cast<std::size_t>(found - kIsolationLevels.begin());
}

// ALTER TYPE may name a label before that is committed.
bool uses_label(std::string_view statement, const std::set<std::string>& labels,
                const sql::Dialect& dialect) {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 2, dialect);
  if (labels.empty() || (head[0].is("ALTER") && head[1].is("TYPE"))) return false;
  sql::Lexer lexer(statement, dialect);
  while (const auto token = lexer.next()) {
    if (token->kind == sql::Token::Kind::kString && labels.contains(text_in(*token, dialect))) {
      return true;
    }
  }
  return false;
}

}  // namespace

Foresight foresee(std::vector<sql::Statement>& statements, Routines& routines,
                  const sql::Dialect& dialect) {
  Foresight foresight;
  std::size_t isolation = 0;
  bool in_block = false;
  std::set<std::string> labels;  // Those that the script has committed, as it were.
  std::set<std::string> block_labels;
  for (sql::Statement& statement : statements) {
    isolation = std::max(isolation, isolation_asked_by(statement));
    if (statement.control != sql::TransactionControl::kNone) {
      in_block = statement.control == sql::TransactionControl::kBegin;
      if (statement.control == sql::TransactionControl::kCommit) labels.merge(block_labels);
      block_labels.clear();
      continue;
    }
    Effects effects = routines.effects_of(statement.text, dialect);
    foresight.builds_indexes = foresight.builds_indexes || !effects.indexed.empty();
    if (effects.analyzes && !is_analyze(statement.text)) foresight.hides_analyze = true;
    if (effects.commits && !in_block && may_commit(statement.text)) {
      statement.need = sql::Need::kNoTransaction;
    } else if (uses_label(statement.text, labels, dialect)) {
      statement.need = sql::Need::kCommitBefore;
    }
    if (statement.need != sql::Need::kNothing) labels.clear();
    if (statement.need != sql::Need::kNoTransaction) {
      (in_block ? block_labels : labels).merge(effects.new_labels);
    }
  }
  foresight.isolation = kIsolationLevels.at(isolation);
  return foresight;
}

}  // namespace agents::engines::postgres
