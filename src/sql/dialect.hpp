#pragma once

#include <string>
#include <string_view>

namespace agents::sql {

// How an engine spells SQL, as far as splitting and quoting depend on it.
struct Dialect {
  char identifier_quote = '"';
  bool backtick_identifiers = false;  // `name`
  bool bracket_identifiers = false;   // [name]
  bool dollar_quotes = false;         // $tag$ text $tag$
  bool backslash_escapes = false;     // 'it\'s'
  bool escape_strings = false;        // E'it\'s'
  bool nested_comments = false;       // /* a /* b */ c */
  bool cr_ends_comments = false;      // A carriage return ends a `--` comment too.
  bool hash_comments = false;         // # text; and `--` starts one only before white space.
  bool executable_comments = false;   // /*!50003 SQL */ and /*M! SQL */
  bool binary_strings = false;        // A string in a script may hold any bytes.
  bool trigger_bodies = false;        // CREATE TRIGGER holds semicolons, up to `; END`.
  bool nested_statements = false;     // So do parentheses, and BEGIN ATOMIC … END.
  bool compound_statements = false;   // So does BEGIN … END; and DELIMITER sets another ending.
  bool inline_copy = false;           // The lines after COPY … FROM STDIN are data, up to `\.`.
  bool savepoints = true;
  bool implicit_commits = false;  // Some statements commit by themselves; a COMMIT needs no BEGIN.
  // A line that starts with this, between statements, is a command of the engine's own client.
  char client_command_prefix = '\0';
  // So is one that starts with one of these words, which have spaces between.
  std::string_view client_command_words;
  // Those commands that only concern the client, by name, with spaces between.
  std::string_view ignored_commands;
  // How a dump that is not in UTF-8 names its character set, up to the quoted name.
  std::string_view charset_statement;
  // The setting that a script turns off to have `backslash_escapes`, and on to be without.
  std::string_view plain_strings_setting;
  // Selects the schema `{}`. Empty if the engine has no such thing.
  std::string_view switch_schema;

  [[nodiscard]] std::string quote(std::string_view identifier) const;
  // The text as an SQL string.
  [[nodiscard]] std::string literal(std::string_view text) const;
};

}  // namespace agents::sql
