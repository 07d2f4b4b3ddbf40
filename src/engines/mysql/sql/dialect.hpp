#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.hpp"

namespace agents::engines::mysql {

// Under the default sql_mode.
inline constexpr sql::Dialect kDialect{
    .identifier_quote = '`',
    .backtick_identifiers = true,
    .backslash_escapes = true,
    .hash_comments = true,
    .executable_comments = true,
    .binary_strings = true,
    .compound_statements = true,
    .implicit_commits = true,
    .client_command_prefix = '\\',
    .client_command_words =
        "charset connect edit exit nopager notee nowarning pager print prompt quit rehash sandbox "
        "source status system tee warnings",
    .switch_schema = "USE {}"};

[[nodiscard]] sql::Dialect dialect_under(std::string_view sql_mode);

// Which server it is.
struct Product {
  bool mariadb = false;
  unsigned version = 0;  // 101119 for 10.11.19.

  [[nodiscard]] std::string name() const;
};

using Tokens = std::vector<sql::Token>;

// The tokens as that server sees them: of the executable comments, only those that it runs.
[[nodiscard]] Tokens read_as(const Product& product, std::string_view statement,
                             const sql::Dialect& dialect);

// Whether it could be a name, bare or quoted,
[[nodiscard]] bool is_name(const sql::Token& token);
// and what it then stands for.
[[nodiscard]] std::string name_in(const sql::Token& token);

[[nodiscard]] std::string quote_name(std::string_view name);

// A UTF-8 string that means the same under every sql_mode.
[[nodiscard]] std::string text_literal(std::string_view text);

}  // namespace agents::engines::mysql
