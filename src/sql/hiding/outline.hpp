#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.hpp"

namespace agents::sql {

// These can follow a table, and no engine in which a row is a value takes one for its alias.
inline constexpr std::string_view kReservedWords =
    "JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING WHERE GROUP HAVING ORDER LIMIT OFFSET FETCH "
    "WINDOW UNION INTERSECT EXCEPT RETURNING FOR INTO WITH TABLESAMPLE NOT SELECT";

// A name with its qualifiers, or a `*`, and the part that it plays.
struct Mention {
  enum class Role {
    kOther,     // A value, a keyword, or whatever is not understood.
    kSource,    // A table whose rows the statement can read.
    kTarget,    // A table that it only adds rows to.
    kSubject,   // A table that DDL is about, or refers to.
    kAssigned,  // A column that gets a value.
    kLabel,     // What follows AS.
    kStar,      // `parts` has only its qualifiers.
  };

  Role role = Role::kOther;
  std::size_t first = 0;  // Among the tokens.
  std::size_t last = 0;
  std::vector<std::string> parts;  // Folded.
  // The SELECT that a source or a star belongs to; 0 for a star that may stand for anything.
  std::size_t block = 0;

  // Of a table: the word after it, even if that is more likely a keyword.
  std::string alias;
  std::size_t alias_at = 0;
  bool has_alias = false;
  bool is_written = false;  // By INSERT, UPDATE and the like.
  bool is_whole = false;    // Its columns are taken or renamed without being named.
};

// As much of the structure of some SQL as all engines share. It is no parser: what it does not
// understand is Role::kOther, in which a table with hidden columns is refused.
struct Outline {
  std::vector<Token> tokens;
  std::vector<Mention> mentions;

  // The text must outlive it.
  static Outline of(std::string_view text, const Dialect& dialect, bool strings_may_be_names);

  // `words` has spaces between them. A place before the start or after the end matches nothing.
  [[nodiscard]] bool is(std::size_t at, std::string_view words) const {
    return is_at(tokens, at, words);
  }
  [[nodiscard]] bool has(std::string_view words) const;
};

}  // namespace agents::sql
