#include "engines/postgres/sql/routines.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/sql/commands.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kCodeByName = R"sql(
  SELECT proname || '(', coalesce(pg_catalog.pg_get_function_sqlbody(p.oid), prosrc)
  FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
  WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal')
  UNION
  SELECT relname, pg_catalog.quote_ident(proname) || '()' FROM pg_catalog.pg_trigger
  JOIN pg_catalog.pg_class c ON c.oid = tgrelid JOIN pg_catalog.pg_proc p ON p.oid = tgfoid
  WHERE NOT tgisinternal)sql";

std::size_t place_of(Command command, std::string_view words) {
  const auto is_one = [&](const sql::Token& token) { return token.is_one_of(words); };
  return static_cast<std::size_t>(std::ranges::find_if(command, is_one) - command.begin());
}

// Empty where the name is only put in at run time.
std::string relation_after(Command command, std::size_t place) {
  while (is_at(command, ++place, "IF EXISTS ONLY CONCURRENTLY")) {
  }
  const Command name = name_at(command, place);
  const auto is_placeholder = [](const sql::Token& t) {
    return t.kind == sql::Token::Kind::kSymbol;
  };
  if (name.empty() || is_placeholder(name.front()) || is_placeholder(name.back()) ||
      is_at(command, place + name.size(), "%")) {
    return {};
  }
  return name_in(name.back());
}

void note_indexes(Command command, std::set<std::string>& indexed) {
  const auto has = [&](std::string_view words) {
    return place_of(command, words) < command.size();
  };
  if (is_at(command, 0, "CREATE") && is_at(command, is_at(command, 1, "UNIQUE") ? 2 : 1, "INDEX")) {
    indexed.insert(relation_after(command, place_of(command, "ON")));
  } else if (is_at(command, 0, "REINDEX")) {
    indexed.insert(relation_after(command, place_of(command, "TABLE INDEX")));
  } else if (is_at(command, 0, "ALTER") && is_at(command, 1, "TABLE")) {
    if (has("PRIMARY UNIQUE EXCLUDE TYPE")) indexed.insert(relation_after(command, 1));
    if (has("ATTACH")) indexed.insert(relation_after(command, place_of(command, "ATTACH") + 1));
  }
}

void note_effects(Command command, const sql::Dialect& dialect, Effects& effects) {
  if (is_at(command, 0, "ANALYZE ANALYSE")) effects.analyzes = true;
  if (is_at(command, 0, "ALTER") && is_at(command, 1, "TYPE")) {
    const Command rest = command.subspan(std::min(2 + name_at(command, 2).size(), command.size()));
    const auto label = std::ranges::find(rest, sql::Token::Kind::kString, &sql::Token::kind);
    if (is_at(rest, 0, "ADD") && is_at(rest, 1, "VALUE") && label != rest.end()) {
      effects.new_labels.insert(text_in(*label, dialect));
    }
  }
  note_indexes(command, effects.indexed);
}

// Code that executes text may put that together from any of its strings, and add to any name.
void note_assembled_sql(std::string_view text, const sql::Dialect& dialect, Effects& effects) {
  sql::Lexer lexer(text, dialect);
  while (const auto token = lexer.next()) {
    if (token->kind != sql::Token::Kind::kString) continue;
    const std::string start = text_in(*token, dialect);
    Effects found;
    note_effects(sql::tokenize(start, dialect), dialect, found);
    effects.analyzes = effects.analyzes || found.analyzes;
    if (!found.indexed.empty()) effects.indexed.insert("");
  }
}

void add_effects(Effects& sum, const Effects& more) {
  sum.commits = sum.commits || more.commits;
  sum.analyzes = sum.analyzes || more.analyzes;
  sum.new_labels.insert(more.new_labels.begin(), more.new_labels.end());
  sum.indexed.insert(more.indexed.begin(), more.indexed.end());
}

}  // namespace

Result<void> Routines::load(Link& link) {
  code_.clear();
  for (Record& row : TRY(link.query(kCodeByName))) {
    code_[row[0]].unread.push_back(std::move(row[1]));
  }
  return {};
}

Effects Routines::effects_of(std::string_view statement, const sql::Dialect& dialect) {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 4, dialect);
  if (head[0].is("CREATE") && head[head[1].is("OR") ? 3 : 1].is_one_of("FUNCTION PROCEDURE")) {
    const std::vector<sql::Token> tokens = sql::tokenize(statement, dialect);
    const Command name = name_at(tokens, head[1].is("OR") ? 4 : 2);
    for (const sql::Token& token : name.empty() ? Command() : Command(tokens)) {
      if (token.kind != sql::Token::Kind::kString) continue;
      code_[name_in(name.back()) + "("].unread.push_back(text_in(token, dialect));
    }
    return {};
  }
  if (head[0].is_one_of("DROP COMMENT GRANT REVOKE SAVEPOINT RELEASE ROLLBACK") ||
      (head[0].is("ALTER") && head[1].is_one_of("FUNCTION PROCEDURE ROUTINE"))) {
    return {};
  }
  Code own;
  read(statement, false, dialect, own);
  std::vector<std::string> pending(own.mentions.begin(), own.mentions.end());
  while (!pending.empty()) {
    Code& code = code_.at(pending.back());
    pending.pop_back();
    for (const std::string& body : std::exchange(code.unread, {})) read(body, true, dialect, code);
    add_effects(own.effects, code.effects);
    for (const std::string& name : code.mentions) {
      if (own.mentions.insert(name).second) pending.push_back(name);
    }
  }
  return own.effects;
}

void Routines::read(std::string_view text, bool is_body, const sql::Dialect& dialect,
                    Code& code) const {
  const auto in_command = [&](Command command) {
    if (is_at(command, 0, "COMMIT ROLLBACK")) code.effects.commits = true;
    note_effects(command, dialect, code.effects);
    return std::string();
  };
  const bool is_rows = !is_body && sql::first_tokens(text, 1, dialect)[0].is("INSERT");
  const auto in_text = [&](std::string_view part) {
    sql::Lexer lexer(code_.empty() && is_rows ? "" : part, dialect);
    bool executes = false;
    for (std::string previous; const auto token = lexer.next();) {
      executes = executes || token->is("EXECUTE");
      const bool is_text = token->kind == sql::Token::Kind::kString;
      const std::string word = is_text ? "" : name_in(*token);
      previous = token->is("(") ? previous.append(word) : word;
      if (code_.contains(previous)) code.mentions.insert(previous);
      if (token->is("(")) previous.clear();
    }
    if (executes) note_assembled_sql(part, dialect, code.effects);
    return std::string();
  };
  const CommandSearch search{dialect, in_command, in_text};
  std::ignore = is_body ? search.body(text) : search.statement(text, "DO");
}

}  // namespace agents::engines::postgres
