#include "sql/script_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/unicode.hpp"
#include "sql/secrets.hpp"

namespace agents::sql {
namespace {

bool escapes_transactions(Placement placement) {
  return placement == Placement::kCommits || placement == Placement::kUnprotected;
}

Failure rejected(const Statement& statement, std::string_view problem, const Advice& remedy) {
  return fail(ErrorCode::kInvalidArgument, describe(statement, {}), std::string(problem),
              std::string(kNothingApplied) + remedy);
}

// Refuses a ROLLBACK that would not take back all that stands since its BEGIN.
Result<void> check_rollbacks(const Connection& connection, const Statements& statements) {
  auto start = statements.begin();
  for (auto end = start; end != statements.end(); ++end) {
    if (end->control == TransactionControl::kNone) continue;
    if (end->control == TransactionControl::kRollback &&
        start->control == TransactionControl::kBegin) {
      const auto lasting = std::find_if(start, end, [&](const Statement& statement) {
        return escapes_transactions(connection.placement_of(statement.text));
      });
      if (lasting != end) {
        return rejected(*lasting,
                        fmt::format("the ROLLBACK on line {} would not take this back", end->line),
                        next_step(Action::kUndo, "to try it out, run it without that, then use"));
      }
    }
    start = end;
  }
  return {};
}

// Leaves out each COMMIT that has no BEGIN.
Statements without_unpaired_commits(const Statements& statements) {
  Statements kept;
  bool open = false;
  for (const Statement& statement : statements) {
    if (open || statement.control != TransactionControl::kCommit) kept.push_back(statement);
    if (statement.control != TransactionControl::kNone) {
      open = statement.control == TransactionControl::kBegin;
    }
  }
  return kept;
}

// `loose_ends` allows a COMMIT or ROLLBACK without a BEGIN.
Result<void> check_transactions(const Statements& statements, bool loose_ends) {
  const Statement* open = nullptr;
  for (const Statement& statement : statements) {
    if (statement.control == TransactionControl::kNone) continue;
    const bool begins = statement.control == TransactionControl::kBegin;
    if (begins == (open != nullptr) && (begins || !loose_ends)) {
      return rejected(statement,
                      begins ? "a transaction is open already" : "no transaction is open",
                      "pair each BEGIN with one COMMIT or ROLLBACK");
    }
    open = begins ? &statement : nullptr;
  }
  if (open == nullptr) return {};
  return rejected(*open, "this transaction is never committed",
                  "the script may be cut short; else end it with COMMIT");
}

// For an engine without savepoints: what the script would roll back is not run at all.
Statements without_transactions(const Statements& statements) {
  Statements kept;
  std::size_t at_begin = 0;
  for (const Statement& statement : statements) {
    if (statement.control == TransactionControl::kNone) kept.push_back(statement);
    if (statement.control == TransactionControl::kBegin) at_begin = kept.size();
    if (statement.control == TransactionControl::kRollback) kept.resize(at_begin);
  }
  return kept;
}

}  // namespace

Result<ScriptPlan> plan_script(const Connection& connection, Statements statements) {
  if (connection.dialect().implicit_commits) {
    const auto escapes = [&](const Statement& statement) {
      return escapes_transactions(connection.placement_of(statement.text));
    };
    if (!connection.in_transaction() && std::ranges::any_of(statements, escapes)) {
      TRY(check_transactions(statements, true));
      TRY(check_rollbacks(connection, statements));
      return ScriptPlan{.as_written = std::move(statements)};
    }
    statements = without_unpaired_commits(statements);
  }
  TRY(check_transactions(statements, false));
  if (!connection.dialect().savepoints) statements = without_transactions(statements);
  ScriptPlan plan;
  const Statement* waiting = nullptr;  // A statement that nothing inside may follow.
  for (const Statement& statement : statements) {
    const Placement placement = connection.placement_of(statement.text);
    if (placement == Placement::kInside) {
      if (waiting != nullptr) {
        return rejected(*waiting, "this cannot run in the middle of a transaction",
                        "move it to the start or the end of the script, or send it alone");
      }
      plan.inside.push_back(statement);
    } else if (connection.in_transaction()) {
      return rejected(statement, "this cannot run in a sandbox's transaction", "leave it out");
    } else if (placement == Placement::kBefore ||
               (placement == Placement::kOutside && plan.inside.empty())) {
      plan.before.push_back(statement);
    } else {
      plan.after.push_back(statement);
      if (placement == Placement::kOutside) waiting = &statement;
    }
  }
  return plan;
}

std::size_t length_of_first_part(std::span<const Statement> statements) {
  if (statements.front().need == Need::kNoTransaction) return 1;
  std::size_t unit = 0;  // Where the present statement stands, or the BEGIN that it follows.
  bool open = false;
  for (std::size_t at = 0; at < statements.size(); ++at) {
    if (!open) unit = at;
    if (unit > 0 && statements[at].need != Need::kNothing) return unit;
    if (statements[at].control != TransactionControl::kNone) {
      open = statements[at].control == TransactionControl::kBegin;
    }
  }
  return statements.size();
}

std::string describe(const Statement& statement, const Dialect& dialect) {
  const std::string_view first_line = statement.text.substr(0, statement.text.find('\n'));
  const std::string more = first_line.size() < statement.text.size() ? " …" : "";
  return fmt::format(
      "line {}: {}", statement.line,
      shorten(printable(mask_secrets(first_line.substr(0, 400), dialect)) + more, 100));
}

}  // namespace agents::sql
