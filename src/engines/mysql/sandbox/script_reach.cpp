#include "engines/mysql/sandbox/script_reach.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/sql/footprint.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"
#include "sql/script.hpp"

namespace agents::engines::mysql {
namespace {

// The place of the one table that it uses, if LOCK TABLES surely admits it; else 0.
std::size_t place_of_sole_table(const Tokens& statement) {
  const auto starts = [&](std::string_view first, std::string_view second) {
    return is_at(statement, 0, first) && is_at(statement, 1, second);
  };
  if (has_word(statement, "SELECT LOCK PARTITION") ||
      has_word(std::span(statement).subspan(std::min<std::size_t>(2, statement.size())), "TABLE"))
    return 0;
  const auto renames_table = [](const sql::Token& a, const sql::Token& b) {
    return a.is("RENAME") && !b.is_one_of("COLUMN INDEX KEY");
  };
  if (starts("ALTER", "TABLE"))
    return std::ranges::adjacent_find(statement, renames_table) == statement.end() ? 2 : 0;
  if (starts("DROP", "TABLE") || is_at(statement, 0, "TRUNCATE"))
    return has_word(statement, ", .") ? 0 : statement.size() - 1;
  if (starts("CREATE DROP", "INDEX UNIQUE FULLTEXT SPATIAL")) {
    const auto on = std::ranges::find_if(statement, [](const auto& t) { return t.is("ON"); });
    return static_cast<std::size_t>(on - statement.begin()) + 1;
  }
  if (starts("INSERT REPLACE", "INTO")) return 2;
  if (is_at(statement, 0, "UPDATE")) return is_at(statement, 2, "SET") ? 1 : 0;
  const bool is_bare = statement.size() == 3 || is_at(statement, 3, "WHERE ORDER LIMIT");
  return starts("DELETE", "FROM") && is_bare ? 2 : 0;
}

// Whether it changes no row and no table that is there already.
bool only_defines(const Tokens& statement) {
  const auto kind = std::ranges::find_if(statement, [](const sql::Token& token) {
    return token.is_one_of(
        "TABLE INDEX SEQUENCE DATABASE SCHEMA VIEW TRIGGER FUNCTION PROCEDURE EVENT");
  });
  if (kind == statement.end() || !is_at(statement, 0, "CREATE DROP")) return false;
  if (kind->is("TABLE")) return statement[0].is("CREATE") && !has_word(statement, "SELECT REPLACE");
  return !kind->is_one_of("INDEX SEQUENCE DATABASE SCHEMA");
}

class ReachSurvey {
 public:
  ReachSurvey(Footprint footprint, const sql::Connection& connection, const Product& product)
      : footprint_(std::move(footprint)), connection_(connection), product_(product) {
    for (const Definition& object : footprint_.inventory().objects) {
      if (object.is_table() && has_own_rows(object)) lockable_.insert(object.name);
    }
  }

  void add(std::string_view text) {
    using enum StatementKind;
    const Tokens statement = read_as(product_, text, connection_.dialect());
    const StatementKind kind = kind_of(statement);
    footprint_.include(statement);
    changes_rows_ = changes_rows_ || !only_defines(statement);
    look_for_surprises(statement);
    // Only a query takes a snapshot. Other statements lock what they read.
    const bool is_quiet = kind == kSession && !has_word(statement, "SELECT");
    const bool is_inside = connection_.placement_of(text) == sql::Placement::kInside;
    reach_.is_transactional &= is_inside && (kind == kChangesRows || is_quiet);
    begins_transaction_ = begins_transaction_ && is_inside;
    if (is_quiet) return;
    const std::size_t at = place_of_sole_table(statement);
    const bool is_named = at > 0 && at < statement.size() && !is_at(statement, at + 1, ".");
    const std::string table = is_named ? name_in(statement[at]) : "";
    reach_.runs_under_lock &= lockable_.contains(table);
    if (is_at(statement, 0, "DROP") && is_at(statement, 1, "TABLE")) lockable_.erase(table);
  }

  ScriptReach finish() {
    const Inventory& inventory = footprint_.inventory();
    reach_.is_known &= inventory.unseen.size() == inventory.unseen.count(ObjectType::kEvent);
    reach_.runs_under_lock &= !begins_transaction_;
    for (const Definition* object : footprint_.objects()) {
      if (!changes_rows_) break;
      reach_.is_known &= !object->text.empty();
      reach_.runs_under_lock &= object->is_table() || object->type == ObjectType::kTrigger;
      if (has_own_rows(*object)) reach_.names.insert(object->name);
      if (object->is_table()) {
        reach_.tables.push_back(*object);
        continue;
      }
      const Tokens body = tokens_of(*object);
      look_for_surprises(body);
      reach_.is_transactional &= object->type == ObjectType::kView || !has_word(body, "SELECT");
    }
    return std::move(reach_);
  }

 private:
  // After a change of mode, what follows might not read as it does here.
  void look_for_surprises(const Tokens& text) {
    reach_.is_known &= !has_word(text, "PREPARE EXECUTE NO_BACKSLASH_ESCAPES") &&
                       !(is_at(text, 0, "SET") && has_word(text, "SQL_MODE")) &&
                       !(is_at(text, 0, "CREATE DROP") && has_word(text, "DATABASE SCHEMA"));
  }

  Footprint footprint_;
  const sql::Connection& connection_;
  const Product& product_;
  std::set<std::string> lockable_;
  bool changes_rows_ = false;
  bool begins_transaction_ = true;  // It would be run in one, which ends a lock.
  ScriptReach reach_;
};

}  // namespace

Result<ScriptReach> ScriptReach::of(std::string_view script, Link& catalog,
                                    const sql::Connection& connection) {
  ReachSurvey survey(TRY(Footprint::load(catalog)), connection, catalog.product());
  TRY(sql::holds_for_each_statement(script, connection.dialect(), [&](std::string_view statement) {
    survey.add(statement);
    return true;
  }));
  ScriptReach reach = survey.finish();
  sql::Lexer lexer(script, connection.dialect());
  while (const auto token = reach.runs_under_lock ? lexer.next() : std::nullopt)
    reach.runs_under_lock = !token->is_one_of("BEGIN START");
  return reach;
}

}  // namespace agents::engines::mysql
