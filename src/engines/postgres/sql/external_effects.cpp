#include "engines/postgres/sql/external_effects.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/sql/commands.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

// Functions that act even in a read-only transaction, or outside it, by the start of their names.
constexpr std::string_view kActingFunctions =
    "dblink heap_force_ lo_export lo_import pg_backup_ pg_cancel_backend pg_copy_logical_ "
    "pg_copy_physical_ "
    "pg_create_ pg_drop_replication_slot pg_file_ pg_logical_emit_ pg_logical_slot_get_ pg_promote "
    "pg_reload_conf pg_replication_ pg_rotate_logfile pg_stat_reset "
    "pg_stat_statements_reset pg_switch_wal pg_terminate_backend pg_truncate_visibility_map "
    "pg_wal_replay_";
constexpr std::string_view kFileReaders =
    "pg_logdir_ls pg_ls_ pg_read_binary_file pg_read_file pg_stat_file";

constexpr const char* kFiles = "the server's files";
constexpr const char* kSetUp = "the server's set-up";

// The first function called whose name starts with one of those words; empty if there is none.
std::string find_call(std::string_view text, std::string_view words, const sql::Dialect& dialect) {
  const std::vector<std::string_view> starts = split(words, ' ');
  sql::Lexer lexer(text, dialect);
  Token previous;
  while (const auto token = lexer.next()) {
    if (token->is("(") && previous.kind != Token::Kind::kString) {
      std::string name = to_lower(previous.unquoted());
      if (std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); })) {
        return name;
      }
    }
    previous = *token;
  }
  return {};
}

bool copies_on_the_server(Command command) {
  int depth = 0;
  for (std::size_t i = 0; i + 1 < command.size(); ++i) {
    depth += static_cast<int>(command[i].is("(")) - static_cast<int>(command[i].is(")"));
    if (depth == 0 && command[i].is_one_of("FROM TO")) {
      return !command[i + 1].is_one_of("STDIN STDOUT");
    }
  }
  return false;
}

// `object` starts with a kind of object, and goes on with names. A placeholder is not judged.
std::string shared_object(Command object, std::string_view database) {
  if (object.size() < 2 || is_at(object, 1, "TO FROM , .")) return {};  // A table of such a name.
  if (is_at(object, 0, "ROLE")) return "roles";
  if (is_at(object, 0, "TABLESPACE PARAMETER")) return kSetUp;
  if (!is_at(object, 0, "DATABASE") || object[1].kind == Token::Kind::kSymbol) return {};
  return name_in(object[1]) != database || is_at(object, 2, ",") ? "another database" : "";
}

std::string changed_by(Command command, std::string_view database) {
  if (is_at(command, 0, "COPY")) return copies_on_the_server(command) ? kFiles : "";
  if (is_at(command, 0, "GRANT REVOKE COMMENT SECURITY")) {
    const auto on = std::ranges::find_if(command, [](const Token& t) { return t.is("ON"); });
    if (on != command.end()) return shared_object({on + 1, command.end()}, database);
    return is_at(command, 0, "GRANT REVOKE") ? "roles" : "";
  }
  if (is_at(command, 0, "REASSIGN DROP") && is_at(command, 1, "OWNED")) return "roles";
  if (!is_at(command, 0, "CREATE ALTER DROP")) return {};
  if (is_at(command, 1, "ROLE USER GROUP") && !is_at(command, 2, "MAPPING")) return "roles";
  if (is_at(command, 1, "SYSTEM TABLESPACE SUBSCRIPTION")) return kSetUp;
  if (!is_at(command, 1, "DATABASE")) return {};
  return is_at(command, 0, "ALTER") ? shared_object(command.subspan(1), database)
                                    : "another database";
}

// What a checkpoint covers, but through which SQL could get outside.
std::string opened_by(Command command) {
  if (is_at(command, 0, "LOAD") && !is_at(command, 1, ": =")) return kFiles;
  if (is_at(command, 0, "CREATE ALTER IMPORT") && is_at(command, 1, "FOREIGN SERVER")) {
    return "foreign servers";
  }
  if (!is_at(command, 0, "CREATE DO")) return {};
  const auto untrusted = std::ranges::adjacent_find(command, [](const Token& a, const Token& b) {
    return a.is("LANGUAGE") &&
           Token{.text = b.unquoted()}.is_one_of("c internal plperlu plpython3u plsh pltclu");
  });
  return untrusted == command.end() ? "" : "the server's programs";
}

// The first of the tables that the command writes to; empty if there is none.
std::string written_by(Command command, const std::set<std::string>& tables) {
  for (std::size_t at = 0; at + 1 < command.size(); ++at) {
    const bool deletes = command[at].is("FROM") && at > 0 && command[at - 1].is("DELETE");
    if (!deletes && !command[at].is_one_of("INTO UPDATE TRUNCATE COPY")) continue;
    while (is_at(command, at + 1, "TABLE ONLY")) ++at;
    const Command name = name_at(command, at + 1);
    if (name.empty()) break;
    if (tables.contains(name_in(name.back()))) return name_in(name.back());
    at += name.size() - 1;
  }
  return {};
}

std::string acted_on_by(std::string_view text, const sql::Dialect& dialect) {
  const std::string function = find_call(text, kActingFunctions, dialect);
  return function.empty() ? "" : "what " + function + "() acts on";
}

}  // namespace

Result<void> check_is_query(std::string_view statement, const sql::Dialect& dialect) {
  const Token first = sql::first_tokens(statement, 1, dialect).front();
  if (!first.is_one_of("SELECT WITH VALUES TABLE SHOW EXPLAIN (")) {
    return fail(ErrorCode::kReadOnly, "a query cannot start with " + quote(first.text),
                "it must be a SELECT, WITH, VALUES, TABLE, SHOW or EXPLAIN", write_instead());
  }
  const std::string function =
      find_call(statement, "set_config " + std::string(kActingFunctions), dialect);
  if (function.empty()) return {};
  return fail(ErrorCode::kReadOnly, "a query cannot call " + quote(function), {}, write_instead());
}

std::string external_effect_of(std::string_view statement, std::string_view database,
                               const sql::Dialect& dialect) {
  return CommandSearch{dialect, [&](Command command) { return changed_by(command, database); },
                       [&](std::string_view text) { return acted_on_by(text, dialect); }}
      .statement(statement, "DO");
}

Result<void> Confinement::check(std::string_view statement, const sql::Dialect& dialect) const {
  const auto reached_by = [this](Command command) {
    if (std::string found = changed_by(command, database_); !found.empty()) return found;
    const std::string table = written_by(command, foreign_tables_);
    return table.empty() ? opened_by(command) : "the rows of the foreign table " + quote(table);
  };
  const auto called_by = [&](std::string_view text) {
    return find_call(text, kFileReaders, dialect).empty() ? acted_on_by(text, dialect) : kFiles;
  };
  const std::string effect =
      CommandSearch{dialect, reached_by, called_by}.statement(statement, "DO FUNCTION PROCEDURE");
  if (effect.empty()) return {};
  return fail(ErrorCode::kPermissionDenied, "SQL cannot touch " + effect + " from here", {},
              "keep to the database");
}

}  // namespace agents::engines::postgres
