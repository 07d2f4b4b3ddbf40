#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engines/mysql/sql/dialect.hpp"

namespace agents::engines::mysql {

enum class StatementKind {
  kQuery,
  kChangesRows,
  kSession,          // A variable, a savepoint or DO: no more than a query can do.
  kSetsTransaction,  // It describes the next transaction, so it cannot run in one.
  kUse,
  kCommits,  // DDL, and whatever else commits implicitly and takes effect as a whole.
  kOpaque,   // It may commit or not, and may fail half done.
  kOther,    // Transaction control, temporary tables, and misspelt statements.
};

[[nodiscard]] StatementKind kind_of(std::span<const sql::Token> statement);

// Whether it only asks for the plan of a statement that changes rows.
[[nodiscard]] bool explains_a_change(std::span<const sql::Token> statement);

// Of a statement that changes rows: a start that names every table which it changes.
[[nodiscard]] std::span<const sql::Token> target_part(std::span<const sql::Token> statement);

// Of a program's definition or body, or a compound statement: every stretch that could be a
// statement within it. Of any other statement, nothing. A stretch is cut to its first words if an
// earlier one with the same start holds it, so together they are linear in size.
[[nodiscard]] std::vector<std::span<const sql::Token>> inner_statements(
    std::span<const sql::Token> statement);

// `words` has spaces between them.
[[nodiscard]] bool has_word(std::span<const sql::Token> statement, std::string_view words);

// Whether it makes a statement from a string.
[[nodiscard]] bool runs_dynamic_sql(std::span<const sql::Token> statement);
// Whether it gives a table rows in other files or on other servers, or loads a function's library.
[[nodiscard]] bool links_outside(std::span<const sql::Token> statement);
[[nodiscard]] bool writes_server_file(std::span<const sql::Token> statement);
[[nodiscard]] bool reads_server_file(std::span<const sql::Token> statement);
// Accounts, global variables and the like.
[[nodiscard]] bool changes_server(std::span<const sql::Token> statement);
[[nodiscard]] bool moves_sequence(std::span<const sql::Token> statement);

}  // namespace agents::engines::mysql
