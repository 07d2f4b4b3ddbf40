#include "sql/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/pasted_text.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "sql/executor.hpp"
#include "sql/script_plan.hpp"
#include "sql/secrets.hpp"

namespace agents::sql {
namespace {

std::string outside_quotes(std::string_view statement, const Dialect& dialect) {
  std::string bare;
  Lexer lexer(statement, dialect);
  while (const auto token = lexer.next()) {
    if (token->unquoted() == token->text) bare += token->text;
  }
  return bare;
}

class ScriptRun {
 public:
  ScriptRun(Connection& connection, const Context& context)
      : connection_(connection), context_(context), nested_(connection.in_transaction()) {}

  Result<WriteResult> run(ScriptPlan plan) {
    TRY(run_as_written(plan.as_written));
    TRY(run_each(plan.before));
    TRY(run_in_parts(plan.inside));
    TRY(run_each(plan.after));
    result_.message =
        fmt::format("ran {}, which changed {}", count_of(result_.statements, "statement"),
                    count_of(result_.rows_affected, "row"));
    result_.warnings = connection_.side_effects();
    return result_;
  }

 private:
  Result<void> control(const std::string& statement) {
    return run_statement(connection_, statement).map([](std::uint64_t /*rows*/) {});
  }

  // There is one part, unless a statement needs a real commit. If only its failure shows that, the
  // part is rolled back and cut anew.
  Result<void> run_in_parts(std::span<Statement> rest) {
    while (!rest.empty()) {
      const std::span<Statement> part = rest.first(length_of_first_part(rest));
      const WriteResult before = result_;
      const Result<void> done =
          part.front().need == Need::kNoTransaction ? run_alone(part) : run_in_transaction(part);
      if (done) {
        rest = rest.subspan(part.size());
        outcome_ =
            rest.empty()
                ? "the rest of the script was applied"
                : fmt::format("the script was applied up to line {}, since line {} needs a commit",
                              part.back().line, rest.front().line);
        continue;
      }
      const bool learnt = done.error().code == ErrorCode::kEngine && learn_from_failure(part);
      abandon();
      if (!learnt) return done;
      result_ = before;
    }
    return {};
  }

  // Whether the part can now be run in a way that may succeed.
  bool learn_from_failure(std::span<Statement> part) {
    const Need need = nested_ ? Need::kNothing : connection_.need_shown_by_failure();
    const auto failed = std::ranges::find_if(part, [&](auto& each) { return &each == failed_; });
    if (failed == part.end() || need <= failed->need) return false;
    failed->need = need;
    return need == Need::kNoTransaction || length_of_first_part(part) < part.size();
  }

  Result<void> run_alone(std::span<const Statement> statement) {
    const std::string stays =
        fmt::format("what line {} had committed stays", statement.front().line);
    outcome_ = outcome_ == kNothingApplied ? stays : outcome_ + ", and " + stays;
    return run_each(statement);
  }

  Result<void> run_in_transaction(std::span<const Statement> statements) {
    TRY(nested_ ? control("SAVEPOINT " + outer_) : connection_.begin());
    TRY(run_each(statements));
    return retitled(nested_ ? control("RELEASE SAVEPOINT " + outer_) : commit(),
                    std::string(kCommitFailed), outcome_);
  }

  // A driver may hold the statements back until now.
  Result<void> commit() {
    result_.rows_affected += TRY(run_statement(connection_, "COMMIT"));
    return {};
  }

  void abandon() {
    if (!connection_.in_transaction()) return;  // The engine has rolled back by itself.
    std::ignore = control(nested_ ? "ROLLBACK TO SAVEPOINT " + outer_ : "ROLLBACK");
    if (nested_) std::ignore = control("RELEASE SAVEPOINT " + outer_);
  }

  Result<void> run_each(std::span<const Statement> statements) {
    failed_ = nullptr;
    for (const Statement& statement : statements) {
      if (const auto done = run_watched(statement); !done) {
        failed_ = &statement;
        return failure(done.error(), "correct that statement and run the script again");
      }
      if (!connection_.in_transaction() &&
          connection_.placement_of(statement.text) == Placement::kOutside) {
        outcome_ = fmt::format("the script was applied up to line {}, which no transaction covers",
                               statement.line);
      }
    }
    return {};
  }

  // The script's own transactions are real ones here.
  Result<void> run_as_written(const Statements& statements) {
    if (statements.empty()) return {};
    auto pending = statements.begin();  // The first statement that is not committed.
    for (auto next = pending; next != statements.end(); ++next) {
      const auto done = run_watched({.text = next->text, .line = next->line});
      const bool open = connection_.in_transaction();
      const bool commits =
          next->control == TransactionControl::kBegin ||
          (pending != next && connection_.placement_of(next->text) == Placement::kCommits);
      if (commits && (done || !open)) pending = next;
      if (done && !open) pending = next + 1;
      if (done) continue;
      outcome_ = describe_applied({statements.begin(), pending}, {pending, next + 1});
      abandon();
      return failure(done.error(), "correct that statement");
    }
    if (!connection_.in_transaction()) return {};
    return retitled(control("COMMIT"), "the last commit failed",
                    describe_applied({statements.begin(), pending}, {pending, statements.end()}));
  }

  std::string describe_applied(std::span<const Statement> committed,
                               std::span<const Statement> rolled_back) const {
    std::vector<std::string> parts;
    if (!committed.empty()) {
      parts.push_back(fmt::format("the script was applied up to line {} ({})",
                                  committed.back().line, count_of(committed.size(), "statement")));
    }
    const auto leaky =
        std::ranges::find(rolled_back, Placement::kUnprotected,
                          [&](const auto& each) { return connection_.placement_of(each.text); });
    if (leaky != rolled_back.end()) {
      parts.push_back(fmt::format("from line {} on it may have been applied in part", leaky->line));
    }
    return parts.empty() ? std::string(kNothingApplied) : join(parts, ", and ");
  }

  Result<void> run_watched(const Statement& statement) {
    const Watchdog watchdog(connection_, connection_.statement_timeout(), context_);
    const auto done = context_.check().and_then([&] { return run_one(statement); });
    if (!done) {
      const Dialect& dialect = connection_.dialect();
      Error error = redacted(watchdog.explain(done.error()), secrets_in(statement.text, dialect));
      if (error.code == ErrorCode::kEngine && error.hint.empty()) {
        advise(error,
               Advice(advice_on_pasting(outside_quotes(statement.text, dialect)).value_or("")));
      }
      return Failure(retitled(error, describe(statement, dialect)));
    }
    ++result_.statements;
    context_.advance(statement.text.size());
    return {};
  }

  Failure failure(Error error, std::string_view remedy) const {
    if (error.hint.empty() && error.code == ErrorCode::kEngine) advise(error, std::string(remedy));
    advise(error, std::string(outcome_) + advice_of(error));
    return Failure(std::move(error));
  }

  Result<void> run_one(const Statement& statement) {
    switch (statement.control) {
      case TransactionControl::kBegin:
        rows_at_begin_ = result_.rows_affected;
        TRY(control("SAVEPOINT " + inner_));
        return connection_.began_block(statement.text);
      case TransactionControl::kRollback:
        result_.rows_affected = rows_at_begin_;
        TRY(control("ROLLBACK TO SAVEPOINT " + inner_));
        [[fallthrough]];
      case TransactionControl::kCommit:
        TRY(control("RELEASE SAVEPOINT " + inner_));
        return connection_.ended_block();
      case TransactionControl::kNone: break;
    }
    result_.rows_affected +=
        TRY(statement.input ? connection_.load(statement.text, *statement.input)
                            : run_statement(connection_, statement.text));
    return {};
  }

  Connection& connection_;
  const Context& context_;
  bool nested_;
  // Random, so that no savepoint of the script's can have the same name.
  std::string outer_ = "script_" + random_hex(16);
  std::string inner_ = "begin_" + random_hex(16);
  std::uint64_t rows_at_begin_ = 0;
  std::string outcome_{kNothingApplied};  // What a failure now would leave.
  const Statement* failed_ = nullptr;
  WriteResult result_;
};

}  // namespace

Result<WriteResult> run_script(Connection& connection, std::string_view bytes,
                               const Context& context) {
  const std::string script = TRY(decode_script(bytes, connection.dialect()));
  Statements statements = TRY(split_statements(script, connection.dialect()));
  {
    const Watchdog watchdog(connection, {}, context);
    TRY(connection.prepare_script(statements));
  }
  context.begin("Running the script", script.size());
  WriteResult result =
      TRY(ScriptRun(connection, context).run(TRY(plan_script(connection, std::move(statements)))));
  result.bytes_written = bytes.size();
  return result;
}

Result<bool> holds_for_each_statement(std::string_view bytes, const Dialect& dialect,
                                      const std::function<bool(std::string_view)>& test) {
  const std::string script = TRY(decode_script(bytes, dialect));
  return std::ranges::all_of(TRY(split_statements(script, dialect)), [&](const Statement& each) {
    return each.control != TransactionControl::kNone || test(each.text);
  });
}

}  // namespace agents::sql
