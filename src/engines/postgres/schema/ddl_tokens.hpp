#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.hpp"

// Finding and replacing parts of pg_dump's statements.
namespace agents::engines::postgres::ddl {

using sql::Token;
using Tokens = std::span<const Token>;
using Words = std::initializer_list<std::string_view>;

// Replacements of parts of a text. The parts are views into it, and do not overlap.
class Edits {
 public:
  explicit Edits(std::string_view text) : text_(text) {}

  void replace(std::string_view part, std::string_view with) { edits_.emplace_back(part, with); }
  void append(const Token& token, std::string_view more) {
    replace(token.text.substr(token.text.size()), more);
  }

  [[nodiscard]] std::string apply();

 private:
  std::string_view text_;
  std::vector<std::pair<std::string_view, std::string>> edits_;
};

[[nodiscard]] bool reads(Tokens tokens, std::size_t at, Words words);

// Where those words first stand; the number of tokens if nowhere.
[[nodiscard]] std::size_t find(Tokens tokens, Words words);

// The text of the tokens from `first` up to `end`.
[[nodiscard]] std::string_view text_of(Tokens tokens, std::size_t first, std::size_t end);

[[nodiscard]] std::vector<std::vector<Token>> statements_in(std::string_view text);

// CREATE TABLE name (item, item) tail
struct TableText {
  std::string_view head;
  std::vector<std::string_view> items;
  std::string_view tail;
};

[[nodiscard]] TableText parse_table(std::string_view create);

}  // namespace agents::engines::postgres::ddl
