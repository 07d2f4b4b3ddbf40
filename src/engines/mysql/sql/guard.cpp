#include "engines/mysql/sql/guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using enum StatementKind;
using sql::Access;

Failure reaches_outside(std::string cause) {
  return fail(ErrorCode::kPermissionDenied, "the statement reaches beyond the database",
              std::move(cause), "keep to this database's own tables");
}

Failure would_last(std::string cause) {
  return fail(ErrorCode::kUnsupported, "a sandbox's transaction could not take this back",
              std::move(cause), next_step(Action::kUndo, "run it for real, and take it back with"));
}

}  // namespace

Result<void> Guard::refresh() {
  return access_ != Access::kRead || confined_ ? load_hazards() : Result<void>();
}

Result<void> Guard::load_hazards() {
  hazards_ = TRY(Hazards::load(link_));
  return {};
}

Result<void> Guard::admit(const Tokens& statement, sql::Intent intent,
                          const sql::Dialect& dialect) {
  if (intent == sql::Intent::kRead) TRY(check_query(statement));
  if (confined_) TRY(check_confined(statement));
  if (access_ == Access::kSandbox) TRY(check_sandboxed(statement));
  if (confined_ && runs_dynamic_sql(statement)) TRY(check_dynamic(statement, dialect));
  if (intent == sql::Intent::kWrite) note_side_effects(statement);
  return {};
}

sql::Placement Guard::placement_of(const Tokens& statement) const {
  using sql::Placement;
  if (access_ == Access::kSandbox) return Placement::kInside;  // admit() gives the better reason.
  switch (kind_of(statement)) {
    case kCommits: return Placement::kCommits;
    case kOpaque: return Placement::kUnprotected;
    case kSetsTransaction: return Placement::kBefore;
    case kUse:
      return hazards_.other_database(statement).empty() ? Placement::kInside
                                                        : Placement::kUnprotected;
    default:
      return hazards_.lasting_write(statement).empty() ? Placement::kInside
                                                       : Placement::kUnprotected;
  }
}

Result<void> Guard::check_query(const Tokens& statement) const {
  // A transaction that is open already is not read-only, and a savepoint stands in for that.
  // Nor is that in which a change is explained.
  const bool unstoppable =
      (link_.in_transaction() || explains_a_change(statement)) &&
      (moves_sequence(statement) || !hazards_.lasting_write(statement).empty());
  const bool reads = statement.empty() || kind_of(statement) == kQuery;
  if (reads && !writes_server_file(statement) && !unstoppable) return {};
  return fail(ErrorCode::kReadOnly, "a query cannot write", {}, write_instead());
}

Result<void> Guard::check_confined(const Tokens& statement) const {
  if (std::string reason = hazards_.escape_in(statement); !reason.empty()) {
    return reaches_outside(std::move(reason));
  }
  if (const std::string name = hazards_.way_out(statement); !name.empty()) {
    return reaches_outside(quote(name) + " leads out of it, through a view, trigger or routine");
  }
  return {};
}

// The string is asked for first, so it must be one that cannot differ the second time.
Result<void> Guard::check_dynamic(const Tokens& statement, const sql::Dialect& dialect) {
  const auto first = statement.begin() + (statement[0].is("PREPARE") ? 3 : 2);
  const auto end = std::find_if(first, statement.end(), [](auto& t) { return t.is("USING"); });
  const bool is_variable = end - first == 2 && first->is("@");
  if (!is_variable && (end - first != 1 || first->kind == sql::Token::Kind::kWord)) {
    return reaches_outside("its SQL is neither one string nor one @variable, so it is not known");
  }
  const std::string text = TRY(link_.value(
      fmt::format("SELECT CONVERT({} USING utf8mb4) LIMIT 1", sql::text_between(*first, end[-1]))));
  return check_confined(read_as(link_.product(), text, dialect));
}

Result<void> Guard::check_sandboxed(const Tokens& statement) const {
  const StatementKind kind = kind_of(statement);
  if (kind != kQuery && kind != kChangesRows && kind != kSession && kind != kUse) {
    return would_last(
        "it admits only queries, INSERT, UPDATE, DELETE, REPLACE and session variables");
  }
  if (moves_sequence(statement)) return would_last("sequences ignore transactions");
  if (const std::string name = hazards_.lasting_write(statement); !name.empty()) {
    return would_last(quote(name) + " is, or may change, a table that ignores transactions");
  }
  return {};
}

void Guard::note_side_effects(const Tokens& statement) {
  const auto note = [&](const std::string& effect) {
    side_effects_.insert("the script " + effect + ", which no checkpoint of this covers");
  };
  if (writes_server_file(statement)) note("wrote a file on the server");
  if (changes_server(statement)) note("changed the server's accounts or settings");
  if (const std::string name = hazards_.other_database(statement); !name.empty()) {
    note("used the database " + quote(name));
  }
}

}  // namespace agents::engines::mysql
