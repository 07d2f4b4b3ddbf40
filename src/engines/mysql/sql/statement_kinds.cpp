#include "engines/mysql/sql/statement_kinds.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace agents::engines::mysql {
namespace {

using enum StatementKind;
using Statement = std::span<const sql::Token>;

bool has_pair(Statement statement, std::string_view first, std::string_view second) {
  return std::ranges::adjacent_find(statement, [&](const sql::Token& a, const sql::Token& b) {
           return a.is(first) && b.is_one_of(second);
         }) != statement.end();
}

// A variable's name may be quoted.
bool names_one_of(Statement statement, std::string_view words) {
  return std::ranges::any_of(statement, [&](const sql::Token& token) {
    return token.kind != sql::Token::Kind::kString &&
           sql::Token{.text = token.unquoted()}.is_one_of(words);
  });
}

// The place of the first of the words that stands outside parentheses.
std::size_t find_outermost(Statement statement, std::string_view words) {
  int depth = 0;
  const auto found = std::ranges::find_if(statement, [&](const sql::Token& token) {
    if (depth == 0 && token.is_one_of(words)) return true;
    if (token.is("(")) ++depth;
    if (token.is(")")) --depth;
    return false;
  });
  return static_cast<std::size_t>(found - statement.begin());
}

StatementKind kind_of_set(Statement statement) {
  if (changes_server(statement) || is_at(statement, 1, "STATEMENT ROLE RESOURCE") ||
      names_one_of(statement, "AUTOCOMMIT SQL_LOG_BIN GTID_NEXT")) {
    return kOpaque;
  }
  return is_at(statement, 1, "TRANSACTION") || is_at(statement, 2, "TRANSACTION") ? kSetsTransaction
                                                                                  : kSession;
}

StatementKind kind_of_definition(Statement statement) {
  const std::size_t modifier = is_at(statement, 1, "OR") ? 3 : 1;
  if (is_at(statement, modifier, "TEMPORARY") && !is_at(statement, modifier + 1, "SEQUENCE")) {
    return kOther;
  }
  // OR REPLACE drops the old object even if the new one fails.
  const bool several_steps = (statement[0].is("DROP") && names_one_of(statement, ",")) ||
                             (modifier == 3 && is_at(statement, 3, "TABLE"));
  return several_steps ? kOpaque : kCommits;
}

// MariaDB's ANALYZE runs a statement, unless a table follows.
StatementKind kind_of_analyze(Statement statement) {
  const std::size_t next = is_at(statement, 1, "FORMAT") ? 4 : 1;
  if (is_at(statement, next, "SELECT WITH (")) return kind_of(statement.subspan(next));
  return kOpaque;
}

bool is_compound(Statement statement) {
  return is_at(statement, 0, "IF CASE LOOP WHILE REPEAT FOR DECLARE") ||
         (is_at(statement, 0, "BEGIN") && statement.size() > 1 && !statement[1].is("WORK")) ||
         is_at(statement, 1, ":");
}

}  // namespace

StatementKind kind_of(Statement statement) {
  if (statement.empty()) return kSession;
  const sql::Token& first = statement.front();
  if (first.is_one_of("( SELECT TABLE VALUES SHOW EXPLAIN DESCRIBE DESC HELP CHECKSUM")) {
    return kQuery;
  }
  if (first.is("WITH")) {
    const std::size_t verb = find_outermost(statement, "SELECT INSERT REPLACE UPDATE DELETE");
    return is_at(statement, verb, "INSERT REPLACE UPDATE DELETE") ? kChangesRows : kQuery;
  }
  if (first.is_one_of("INSERT REPLACE UPDATE DELETE")) return kChangesRows;
  if (first.is("LOAD")) return is_at(statement, 1, "INDEX") ? kOpaque : kChangesRows;
  if (first.is("SET")) return kind_of_set(statement);
  if (first.is("ANALYZE")) return kind_of_analyze(statement);
  if (first.is("USE")) return kUse;
  if (first.is_one_of("DO SAVEPOINT RELEASE")) return kSession;
  if (first.is("ROLLBACK")) return names_one_of(statement, "TO") ? kSession : kOther;
  if (first.is_one_of("CREATE DROP")) return kind_of_definition(statement);
  if (first.is_one_of("ALTER RENAME TRUNCATE LOCK GRANT REVOKE FLUSH CHECK OPTIMIZE REPAIR")) {
    return kCommits;
  }
  const bool opaque = is_compound(statement) || changes_server(statement) ||
                      first.is_one_of("CALL EXECUTE XA UNLOCK IMPORT BACKUP CACHE");
  return opaque ? kOpaque : kOther;
}

bool explains_a_change(Statement statement) {
  if (!is_at(statement, 0, "EXPLAIN DESCRIBE DESC")) return false;
  const std::size_t verb = find_outermost(statement, "ANALYZE SELECT INSERT REPLACE UPDATE DELETE");
  return is_at(statement, verb, "INSERT REPLACE UPDATE DELETE");
}

Statement target_part(Statement statement) {
  if (is_at(statement, 0, "INSERT REPLACE")) {
    return statement.first(find_outermost(statement, "( VALUES SELECT SET"));
  }
  if (is_at(statement, 0, "UPDATE DELETE")) {
    return statement.first(find_outermost(statement, "SET WHERE"));
  }
  return statement;
}

std::vector<Statement> inner_statements(Statement statement) {
  const std::size_t kind =
      find_outermost(statement, "EVENT FUNCTION PACKAGE PROCEDURE TRIGGER INDEX TABLE VIEW");
  const bool defines_program =
      is_at(statement, 0, "CREATE ALTER") && !is_at(statement, kind, "INDEX TABLE VIEW");
  std::vector<Statement> inner;
  if (!defines_program && !is_compound(statement) && !is_at(statement, 1, "STATEMENT"))
    return inner;
  constexpr std::string_view kOpeners =
      "; ATOMIC BEGIN DO ELSE FOR FOUND LOOP REPEAT ROW SQLEXCEPTION SQLWARNING THEN";
  constexpr std::string_view kEndsOfHeading = ") DATA DEFINER DETERMINISTIC INVOKER SQL";
  // Only what starts with one of these is judged by more than its first words.
  constexpr std::array<std::string_view, 3> kJudgedWhole = {"SET", "CREATE ALTER", "SHOW"};
  constexpr std::ptrdiff_t kFirstWords = 12;
  std::array<bool, kJudgedWhole.size()> seen{};
  bool in_heading = defines_program;
  auto end = statement.begin();
  for (auto start = statement.begin() + 1; start < statement.end(); ++start) {
    const sql::Token& before = start[-1];
    if (before.is_one_of("BEGIN INSERT SELECT UPDATE")) in_heading = false;
    const bool opens = before.is_one_of(kOpeners) || before.kind == sql::Token::Kind::kString ||
                       (in_heading && before.is_one_of(kEndsOfHeading));
    if (!opens) continue;
    if (end < start) {
      end = std::find_if(start, statement.end(), [](const sql::Token& t) { return t.is(";"); });
      seen = {};
    }
    bool whole = false;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      whole |= start->is_one_of(kJudgedWhole.at(i)) && !std::exchange(seen.at(i), true);
    }
    inner.emplace_back(start, whole ? end : start + std::min(kFirstWords, end - start));
  }
  return inner;
}

bool has_word(Statement statement, std::string_view words) {
  return std::ranges::any_of(statement,
                             [&](const sql::Token& token) { return token.is_one_of(words); });
}

bool runs_dynamic_sql(Statement statement) {
  return (is_at(statement, 0, "PREPARE") && is_at(statement, 2, "FROM")) ||
         (is_at(statement, 0, "EXECUTE") && is_at(statement, 1, "IMMEDIATE"));
}

bool links_outside(Statement statement) {
  if (!is_at(statement, 0, "CREATE ALTER")) return false;
  const auto engine = [](const sql::Token& before, const sql::Token& name) {
    return before.is_one_of("ENGINE =") && name.kind != sql::Token::Kind::kString &&
           sql::Token{.text = name.unquoted()}.is_one_of("CONNECT FEDERATED S3 SPHINX SPIDER");
  };
  return has_pair(statement, "DATA", "DIRECTORY") || has_pair(statement, "INDEX", "DIRECTORY") ||
         std::ranges::adjacent_find(statement, engine) != statement.end() ||
         (has_word(statement, "SONAME") && has_word(statement, "RETURNS"));
}

bool writes_server_file(Statement statement) {
  return has_pair(statement, "INTO", "OUTFILE DUMPFILE");
}

bool reads_server_file(Statement statement) {
  return is_at(statement, 0, "LOAD") || has_pair(statement, "LOAD_FILE", "(");
}

bool changes_server(Statement statement) {
  if (is_at(statement, 0, "SET")) {
    return is_at(statement, 1, "PASSWORD DEFAULT") ||
           names_one_of(statement, "GLOBAL PERSIST PERSIST_ONLY");
  }
  if (is_at(statement, 0, "CREATE ALTER DROP RENAME")) {
    return is_at(statement, is_at(statement, 1, "OR") ? 3 : 1,
                 "INSTANCE ROLE SERVER TABLESPACE USER");
  }
  if (is_at(statement, 0, "START"))
    return is_at(statement, 1, "SLAVE REPLICA ALL GROUP_REPLICATION");
  return is_at(
      statement, 0,
      "GRANT REVOKE INSTALL UNINSTALL KILL SHUTDOWN RESTART RESET PURGE CHANGE STOP CLONE BINLOG");
}

bool moves_sequence(Statement statement) {
  return has_pair(statement, "NEXTVAL", "(") || has_pair(statement, "SETVAL", "(") ||
         has_pair(statement, "NEXT", "VALUE");
}

}  // namespace agents::engines::mysql
