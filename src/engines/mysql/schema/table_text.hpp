#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/sql/dialect.hpp"

namespace agents::engines::mysql {

// A CREATE TABLE as the server prints it, in its parts. They are views into the statement.
class TableText {
 public:
  // A column, key or constraint.
  struct Element {
    std::string_view text;
    Tokens tokens;  // At least two.

    [[nodiscard]] bool is_column() const { return tokens[0].kind == sql::Token::Kind::kQuotedName; }
    // `kind` is FOREIGN or CHECK.
    [[nodiscard]] bool is_constraint(std::string_view kind) const;
    // The place of the word outside parentheses; the size if it is not there.
    [[nodiscard]] std::size_t find(std::string_view word) const;
    // From there through the parenthesis that closes the next one.
    [[nodiscard]] std::span<const sql::Token> through_group(std::size_t from) const;
  };

  explicit TableText(std::string_view create_table);

  [[nodiscard]] const std::vector<Element>& elements() const { return elements_; }
  // What follows the closing parenthesis.
  [[nodiscard]] std::string_view options() const { return options_; }

 private:
  std::vector<Element> elements_;
  std::string_view options_;
};

// A copy of a text in which parts are replaced, from left to right. They are views into the text.
class TextEdit {
 public:
  explicit TextEdit(std::string_view text) : rest_(text) {}

  void replace(std::string_view part, std::string_view with) {
    done_.append(rest_.begin(), part.begin()).append(with);
    rest_ = {part.end(), rest_.end()};
  }

  [[nodiscard]] std::string text() const { return done_ + std::string(rest_); }

 private:
  std::string done_;
  std::string_view rest_;
};

// The same for one part.
[[nodiscard]] std::string with_part_replaced(std::string_view text, std::string_view part,
                                             std::string_view with);

}  // namespace agents::engines::mysql
