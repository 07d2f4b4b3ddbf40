#pragma once

#include <string>
#include <string_view>

#include "sql/driver.hpp"

// How PostgreSQL's statements are spelled, and the kinds on which safety depends.
namespace agents::drivers::postgres {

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

// Whether a transaction around it could make it fail.
[[nodiscard]] bool may_need_to_run_alone(std::string_view statement);

// What to send for a statement of a script. The text is UTF-8 whatever the script says, and an
// isolation level that was moved before the transaction has to last into it.
[[nodiscard]] std::string adapted(std::string_view statement, bool in_transaction);

// Whether a COMMIT or ROLLBACK begins the next transaction.
[[nodiscard]] bool chains(std::string_view statement);

// Whether it would leave the transaction, with its locks, for another session to commit.
[[nodiscard]] bool prepares_transaction(std::string_view statement);

}  // namespace agents::drivers::postgres
