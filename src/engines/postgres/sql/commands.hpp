#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sql/lexer.hpp"

// Reading what SQL does from its words, in the bodies of routines too.
namespace agents::engines::postgres {

using Command = std::span<const sql::Token>;

// As the catalogs have it.
[[nodiscard]] std::string name_in(const sql::Token& token);

// The name that starts at `place`, with its schema; empty if the command ends before that.
[[nodiscard]] Command name_at(Command command, std::size_t place);

// What the string says, as far as quotes and white space go.
[[nodiscard]] std::string text_in(const sql::Token& string, const sql::Dialect& dialect);

// Goes through commands until one of its functions has found something, and says what that was.
// The time grows as the text does, if theirs does.
struct CommandSearch {
  const sql::Dialect& dialect;
  std::function<std::string(Command)> in_command;
  // For a statement, a body or an executed string, as a whole.
  std::function<std::string(std::string_view)> in_text;

  // A statement with one of the words `bodies` among its first has its body in a string.
  [[nodiscard]] std::string statement(std::string_view text, std::string_view bodies) const;
  // The body of a DO or of a routine, with the strings that it executes. One that is nested too
  // deeply to be read counts as found.
  [[nodiscard]] std::string body(std::string_view text, int depth = 0) const;
};

}  // namespace agents::engines::postgres
