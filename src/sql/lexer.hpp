#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.hpp"

namespace agents::sql {

struct Token {
  enum class Kind {
    kWord,
    kQuotedName,
    kString,
    kSymbol,
    kCommentMark,  // What opens an executable comment, with its version, or closes it.
    kDelimiter,    // What ends a statement besides the semicolon.
  };

  Kind kind = Kind::kSymbol;
  std::string_view text;  // As written, quotes included.
  std::size_t line = 1;

  // Whether it is this keyword or symbol, in any letter case.
  [[nodiscard]] bool is(std::string_view word) const;
  // The same for several, with spaces between.
  [[nodiscard]] bool is_one_of(std::string_view words) const;
  // The text without its outer quotes.
  [[nodiscard]] std::string_view unquoted() const;
  // The name or the string that it spells: also with each doubled quote made one.
  [[nodiscard]] std::string spelled() const;
};

// Whether there is a token at that place, and it is one of the words.
[[nodiscard]] inline bool is_at(std::span<const Token> tokens, std::size_t at,
                                std::string_view words) {
  return at < tokens.size() && tokens[at].is_one_of(words);
}

// Cuts SQL into tokens, passing over white space and comments. An unclosed quote or comment runs
// to the end, and the engine is left to complain about it.
class Lexer {
 public:
  Lexer(std::string_view text, const Dialect& dialect) : rest_(text), dialect_(dialect) {}

  [[nodiscard]] std::optional<Token> next();
  // Passes over what is left of the present line, and returns it.
  std::string_view rest_of_line();
  // From the end of a line: passes over whole lines through the one that is `last`, and returns
  // those before it.
  std::string_view lines_until(std::string_view last);
  // After the opening mark of an executable comment: passes over it as over any other comment.
  void skip_comment();

  // The text must outlive the lexer.
  void set_delimiter(std::string_view text) { delimiter_ = text == ";" ? "" : text; }
  [[nodiscard]] bool has_delimiter() const { return !delimiter_.empty(); }

 private:
  void skip_blanks();
  bool at_line_comment() const;
  std::size_t block_comment_length() const;
  std::size_t comment_mark_length() const;
  std::size_t delimiter_length(std::size_t at) const;
  std::size_t word_length() const;
  std::size_t quoted_length(char closer, bool backslash_escapes,
                            std::size_t opener_length = 1) const;
  std::size_t dollar_quoted_length() const;
  std::string_view take(std::size_t length);

  std::string_view rest_;
  const Dialect& dialect_;
  std::size_t line_ = 1;
  std::string_view delimiter_;
  bool in_executable_comment_ = false;
};

// Sees through executable comments: their marks are left out.
[[nodiscard]] std::vector<Token> tokenize(std::string_view text, const Dialect& dialect);

// The source text from the start of `first` to the end of `last`.
[[nodiscard]] std::string_view text_between(const Token& first, const Token& last);

}  // namespace agents::sql
