#include "sql/statements_end.hpp"

#include <algorithm>
#include <utility>

#include "sql/statements.hpp"

namespace agents::sql {
namespace {

bool starts_a_trigger(std::string_view statement, const Dialect& dialect) {
  const std::vector<Token> head = first_tokens(statement, 6, dialect);
  auto word = head.begin();
  if (word->is("EXPLAIN")) word += word[1].is("QUERY") ? 3 : 1;
  if (!word++->is("CREATE")) return false;
  if (word->is("TEMP") || word->is("TEMPORARY")) ++word;
  return word->is("TRIGGER");
}

// How deep a token lies in parentheses and in a BEGIN ATOMIC body.
class Nesting {
 public:
  void pass(const Token& previous, const Token& token) {
    if (token.is("(")) ++parentheses_;
    if (token.is(")") && parentheses_ > 0) --parentheses_;
    if (parentheses_ > 0 || previous.is(".") || previous.is("AS")) return;
    if (blocks_ == 0 ? previous.is("BEGIN") && token.is("ATOMIC") : token.is("CASE")) ++blocks_;
    if (blocks_ > 0 && token.is("END")) --blocks_;
  }

  bool is_open() const { return parentheses_ > 0 || blocks_ > 0; }

 private:
  std::size_t parentheses_ = 0;
  std::size_t blocks_ = 0;
};

// Reads on from `first` through the closing semicolon, and returns the last token before that.
Token read_to_end(Lexer& lexer, const Token& first, const Dialect& dialect) {
  Token before_last;
  Token last = first;
  bool in_trigger = false;
  Nesting nesting;
  while (const auto token = lexer.next()) {
    if (dialect.nested_statements) nesting.pass(last, *token);
    if (token->is(";") && !nesting.is_open()) {
      in_trigger = in_trigger ||
                   (dialect.trigger_bodies && starts_a_trigger(text_between(first, last), dialect));
      if (!in_trigger || (last.is("END") && before_last.is(";"))) break;
    }
    before_last = std::exchange(last, *token);
  }
  return last;
}

// What the token adds to the depth of BEGIN … END blocks. Neither word is reserved.
int block_step(const Token& before_last, const Token& last, const Token& token) {
  if (token.is("BEGIN")) return last.is_one_of(". , ( @") ? 0 : 1;
  if (token.is("END")) return last.is_one_of("; BEGIN") ? -1 : 0;
  const bool ended_no_block =
      last.is("END") && before_last.is(";") && token.is_one_of("IF CASE LOOP WHILE REPEAT FOR");
  return ended_no_block ? 1 : 0;
}

// As read_to_end(), for a dialect with compound statements. Such a statement runs up to the
// delimiter if one is set, and else to the end of its outermost block.
Token read_compound(Lexer& lexer, const Token& first, const Dialect& dialect) {
  Token before_last;
  Token last = first;
  bool compound = false;
  int depth = block_step({}, {}, first);
  for (auto token = lexer.next(); token && token->kind != Token::Kind::kDelimiter;
       token = lexer.next()) {
    if (token->kind == Token::Kind::kWord) depth += block_step(before_last, last, *token);
    if (token->is(";")) {
      compound = compound || holds_statements(text_between(first, last), dialect);
      if (!compound || (depth <= 0 && !lexer.has_delimiter())) break;
    }
    before_last = std::exchange(last, *token);
  }
  return last;
}

}  // namespace

bool holds_statements(std::string_view statement, const Dialect& dialect) {
  const std::vector<Token> head = first_tokens(statement, 24, dialect);
  if (!head[0].is_one_of("CREATE ALTER")) {
    return head[0].is_one_of("IF CASE LOOP WHILE REPEAT FOR DECLARE") ||
           (head[0].is("BEGIN") && head[1].is("NOT")) || head[1].is(":");
  }
  const auto type = std::ranges::find_if(head, [](const Token& token) {
    return token.is_one_of("TABLE VIEW INDEX TRIGGER PROCEDURE FUNCTION EVENT PACKAGE");
  });
  return type != head.end() && !type->is_one_of("TABLE VIEW INDEX");
}

Token read_statement(Lexer& lexer, const Token& first, const Dialect& dialect) {
  return (dialect.compound_statements ? read_compound : read_to_end)(lexer, first, dialect);
}

}  // namespace agents::sql
