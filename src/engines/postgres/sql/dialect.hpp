#pragma once

#include <string>
#include <string_view>

#include "sql/driver.hpp"

// How PostgreSQL's statements are spelled, and the kinds on which safety depends.
namespace agents::engines::postgres {

inline constexpr sql::Dialect kDialect = {.dollar_quotes = true,
                                          .escape_strings = true,
                                          .nested_comments = true,
                                          .cr_ends_comments = true,
                                          .nested_statements = true,
                                          .inline_copy = true,
                                          .client_command_prefix = '\\',
                                          .ignored_commands = "restrict unrestrict",
                                          .charset_statement = "SET client_encoding = ",
                                          .plain_strings_setting = "standard_conforming_strings",
                                          .switch_schema = "SET search_path TO {}"};

// With standard_conforming_strings off.
inline constexpr sql::Dialect kBackslashDialect = [] {
  sql::Dialect dialect = kDialect;
  dialect.backslash_escapes = true;
  return dialect;
}();

[[nodiscard]] sql::Placement placement_of(std::string_view statement);

// Whether it is a CALL or a DO.
[[nodiscard]] bool may_commit(std::string_view statement);

// Whether a transaction around it could make it fail.
[[nodiscard]] bool may_need_to_run_alone(std::string_view statement);

// Such a statement is left out: the text is UTF-8 whatever a script says.
[[nodiscard]] bool sets_encoding(std::string_view statement);

// Whether a COMMIT or ROLLBACK begins the next transaction.
[[nodiscard]] bool chains(std::string_view statement);

// Whether it would leave the transaction, with its locks, for another session to commit.
[[nodiscard]] bool prepares_transaction(std::string_view statement);

}  // namespace agents::engines::postgres
