#include "sql/statements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "sql/statements_end.hpp"

namespace agents::sql {
namespace {

// It is looked for at every letter of a script.
constexpr std::size_t kLongestDelimiter = 64;
constexpr std::size_t kLongestHeader = 4096;

// Line breaks that stand only inside strings are data.
bool breaks_lines_with(char end, std::string_view script, const Dialect& dialect) {
  auto breaks = std::ranges::count(script, end);
  Lexer lexer(breaks == 0 ? "" : script, dialect);
  while (const auto token = lexer.next()) breaks -= std::ranges::count(token->text, end);
  return breaks > 0;
}

bool was_saved_with_crlf(std::string_view script, const Dialect& dialect) {
  for (std::size_t at = script.find('\n'); at != std::string_view::npos;
       at = script.find('\n', at + 1)) {
    if (at == 0 || script[at - 1] != '\r') return false;
  }
  return breaks_lines_with('\n', script, dialect);
}

// Their bytes are the server's to interpret.
std::string with_blank_strings(std::string_view script, const Dialect& dialect) {
  std::string blanked(script);
  Lexer lexer(script, dialect);
  while (const auto token = lexer.next()) {
    if (token->kind != Token::Kind::kString) continue;
    const auto start = blanked.begin() + (token->text.begin() - script.begin());
    std::replace_if(
        start, start + std::ssize(token->text), [](char c) { return c != '\n' && c != '\0'; }, ' ');
  }
  return blanked;
}

// What a dump's header says that it is in. Empty for UTF-8.
std::string_view declared_charset(std::string_view bytes, const Dialect& dialect) {
  if (dialect.charset_statement.empty()) return {};
  for (const std::string_view line : split(bytes.substr(0, kLongestHeader), '\n')) {
    if (!line.starts_with(dialect.charset_statement)) continue;
    const Token name = first_tokens(line.substr(dialect.charset_statement.size()), 1, dialect)[0];
    const bool is_plain =
        Token{.text = name.unquoted()}.is_one_of("UTF8 UTF-8 UNICODE SQL_ASCII DEFAULT");
    return is_plain ? "" : name.unquoted();
  }
  return {};
}

Result<void> read_delimiter(Lexer& lexer, const Token& first) {
  std::string_view text = trim(lexer.rest_of_line());
  text = text.substr(0, text.find_first_of(" \t"));
  if (text.size() > 2 && text.find_first_of("'\"`") == 0) text = text.substr(1, text.size() - 2);
  if (text.empty()) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("line {}: DELIMITER names none", first.line), {},
                "write it on the same line, as in: DELIMITER //");
  }
  if (text.size() > kLongestDelimiter) {
    return fail(
        ErrorCode::kInvalidArgument,
        fmt::format("line {}: a DELIMITER has at most {} bytes", first.line, kLongestDelimiter), {},
        "choose a shorter one, as in: DELIMITER //");
  }
  lexer.set_delimiter(text);
  return {};
}

bool copies_from_stdin(std::string_view statement, const Dialect& dialect) {
  Lexer lexer(statement, dialect);
  Token previous;
  while (const auto token = lexer.next()) {
    if (previous.is("FROM") && token->is("STDIN")) return true;
    previous = *token;
  }
  return false;
}

Result<std::string_view> read_input(Lexer& lexer, const Token& first, const Dialect& dialect) {
  if (!Lexer(lexer.rest_of_line(), dialect).next()) return lexer.lines_until("\\.");
  return fail(ErrorCode::kInvalidArgument,
              fmt::format("line {}: more follows COPY on its line", first.line), {},
              "put its data on the next lines, and end that with the line \\.");
}

Result<void> skip_client_command(Lexer& lexer, const Token& first, const Dialect& dialect) {
  const std::string_view name =
      first.kind == Token::Kind::kWord ? "" : split(trim(lexer.rest_of_line()), ' ').front();
  if (!name.empty() && std::ranges::count(split(dialect.ignored_commands, ' '), name) > 0) {
    return {};
  }
  return fail(ErrorCode::kUnsupported,
              fmt::format("line {}: the client command '{}{}' is not supported", first.line,
                          first.text, name),
              {}, "remove that line, or run the script with the engine's own client");
}

// Follows a script's statements in turning backslashes in strings on and off.
class EscapeSetting {
 public:
  explicit EscapeSetting(const Dialect& dialect) : first_(dialect.backslash_escapes) {}

  // Says whether they are on afterwards.
  bool pass(const Statement& statement, const Dialect& dialect) {
    if (statement.control == TransactionControl::kNone) {
      note_change(first_tokens(statement.text, 10, dialect), dialect.plain_strings_setting);
      return present_;
    }
    if (statement.control == TransactionControl::kBegin) at_begin_ = lasting_;
    if (statement.control == TransactionControl::kRollback) lasting_ = at_begin_;
    in_transaction_ = statement.control == TransactionControl::kBegin;
    return present_ = lasting_;
  }

 private:
  void note_change(const std::vector<Token>& head, std::string_view setting) {
    const auto names_it = [&](const Token& t) {
      return equals_ignoring_case(t.unquoted(), setting);
    };
    if (head[0].is_one_of("RESET DISCARD") && (head[1].is("ALL") || names_it(head[1]))) {
      set({}, false);
    } else if (head[0].is("SET")) {
      const std::size_t name = head[1].is_one_of("SESSION LOCAL") ? 2 : 1;
      if (names_it(head[name])) set(head[name + 2], head[1].is("LOCAL"));
    } else if (head[0].is("SELECT")) {
      const std::size_t call = head[2].is(".") ? 3 : 1;
      if (head[call].is("set_config") && names_it(head[call + 2])) {
        set(head[call + 4], head[call + 6].is("true"));
      }
    }
  }

  // What is no boolean stands for the default.
  void set(const Token& plain_strings, bool local) {
    present_ = !parse_boolean(to_lower(plain_strings.unquoted())).value_or(!first_);
    if (!local || !in_transaction_) lasting_ = present_;
  }

  bool first_;
  bool present_ = first_;
  bool lasting_ = first_;  // After a COMMIT.
  bool at_begin_ = first_;
  bool in_transaction_ = false;
};

}  // namespace

Result<std::string> decode_script(std::string_view bytes, const Dialect& dialect) {
  const std::string_view charset = declared_charset(bytes, dialect);
  std::string script = TRY(to_utf8(bytes, charset));
  if (auto is_text = check_is_text(script); !is_text) {
    TRY(dialect.binary_strings ? check_is_text(with_blank_strings(script, dialect)) : is_text);
  }
  if (script.size() > bytes.size() && !charset.empty() && is_utf8(bytes)) {
    return fail(
        ErrorCode::kAmbiguous,
        fmt::format("the script says that it is {}, but reads as UTF-8", printable(charset)), {},
        "if it has been converted, let it say UTF8; if not, load it with the engine's client");
  }
  // With CR alone as the line end, the first comment would swallow the whole script.
  if (!contains(script, '\n') && breaks_lines_with('\r', script, dialect)) {
    return replace_all(script, "\r", "\n");
  }
  if (was_saved_with_crlf(script, dialect)) return replace_all(script, "\r\n", "\n");
  return script;
}

Result<std::vector<Statement>> split_statements(std::string_view script, const Dialect& at_start) {
  std::vector<Statement> statements;
  Dialect dialect = at_start;
  EscapeSetting escapes(dialect);
  Lexer lexer(script, dialect);
  while (const auto first = lexer.next()) {
    if (first->is(";") || first->kind == Token::Kind::kDelimiter) continue;
    if (dialect.compound_statements && first->is("DELIMITER")) {
      TRY(read_delimiter(lexer, *first));
      continue;
    }
    if (first->text.front() == dialect.client_command_prefix ||
        first->is_one_of(dialect.client_command_words)) {
      TRY(skip_client_command(lexer, *first, dialect));
      continue;
    }
    const std::string_view text = text_between(*first, read_statement(lexer, *first, dialect));
    statements.push_back({text, first->line, transaction_control(text, dialect)});
    if (dialect.inline_copy && first->is("COPY") && copies_from_stdin(text, dialect)) {
      statements.back().input = TRY(read_input(lexer, *first, dialect));
    }
    if (!dialect.plain_strings_setting.empty()) {
      dialect.backslash_escapes = escapes.pass(statements.back(), dialect);
    }
  }
  return statements;
}

TransactionControl transaction_control(std::string_view statement, const Dialect& dialect) {
  const std::vector<Token> head = first_tokens(statement, 4, dialect);
  if (dialect.compound_statements && holds_statements(statement, dialect))
    return TransactionControl::kNone;
  if (head[0].is("BEGIN") || (head[0].is("START") && head[1].is("TRANSACTION"))) {
    return TransactionControl::kBegin;
  }
  if (head[0].is("COMMIT") || head[0].is("END")) return TransactionControl::kCommit;
  const bool to_savepoint = std::ranges::any_of(head, [](const Token& t) { return t.is("TO"); });
  if (head[0].is("ABORT") || (head[0].is("ROLLBACK") && !to_savepoint)) {
    return TransactionControl::kRollback;
  }
  return TransactionControl::kNone;
}

std::vector<Token> first_tokens(std::string_view statement, std::size_t count,
                                const Dialect& dialect) {
  std::vector<Token> tokens(count);
  Lexer lexer(statement, dialect);
  for (auto token = tokens.begin(); token != tokens.end();) {
    *token = lexer.next().value_or(Token{});
    if (token->kind != Token::Kind::kCommentMark) ++token;
  }
  return tokens;
}

}  // namespace agents::sql
