#include "sql/lexer.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents::sql {
namespace {

bool is_word_character(char c) {
  return is_word_byte(c) || c == '$';
}

}  // namespace

std::string Dialect::quote(std::string_view identifier) const {
  const std::string mark(1, identifier_quote);
  return mark + replace_all(identifier, mark, mark + mark) + mark;
}

std::string Dialect::literal(std::string_view text) const {
  const std::string doubled = replace_all(text, "'", "''");
  return "'" + (backslash_escapes ? replace_all(doubled, "\\", "\\\\") : doubled) + "'";
}

bool Token::is(std::string_view word) const {
  return equals_ignoring_case(text, word);
}

bool Token::is_one_of(std::string_view words) const {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (is(words.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

std::string_view Token::unquoted() const {
  const bool quoted = (kind == Kind::kQuotedName || kind == Kind::kString) && text.size() >= 2;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string Token::spelled() const {
  if (unquoted() == text) return std::string(text);
  const std::string mark(1, text.back());
  return replace_all(unquoted(), mark + mark, mark);
}

std::optional<Token> Lexer::next() {
  skip_blanks();
  if (rest_.empty()) return std::nullopt;
  Token token{.line = line_};
  const char first = rest_.front();
  std::size_t length = 1;
  if (const std::size_t delimiter = delimiter_length(0); delimiter > 0) {
    token.kind = Token::Kind::kDelimiter;
    length = delimiter;
  } else if (const std::size_t mark = comment_mark_length(); mark > 0) {
    token.kind = Token::Kind::kCommentMark;
    length = mark;
    in_executable_comment_ = first == '/';
  } else if (first == '\'') {
    token.kind = Token::Kind::kString;
    length = quoted_length(first, dialect_.backslash_escapes);
  } else if (dialect_.escape_strings && equals_ignoring_case(rest_.substr(0, 2), "E'")) {
    token.kind = Token::Kind::kString;
    length = quoted_length('\'', true, 2);
  } else if (first == '"' || (first == '`' && dialect_.backtick_identifiers)) {
    token.kind = Token::Kind::kQuotedName;
    length = quoted_length(
        first, dialect_.backslash_escapes && first == '"' && first != dialect_.identifier_quote);
  } else if (first == '[' && dialect_.bracket_identifiers) {
    token.kind = Token::Kind::kQuotedName;
    length = std::min(rest_.find(']'), rest_.size() - 1) + 1;
  } else if (const std::size_t quoted = dollar_quoted_length(); quoted > 0) {
    token.kind = Token::Kind::kString;
    length = quoted;
  } else if (is_word_character(first)) {
    token.kind = Token::Kind::kWord;
    length = word_length();
  }
  token.text = take(length);
  return token;
}

std::string_view Lexer::rest_of_line() {
  return take(rest_.find('\n'));
}

std::string_view Lexer::lines_until(std::string_view last) {
  take(1);
  const std::string_view start = rest_;
  while (!rest_.empty()) {
    const std::size_t length = start.size() - rest_.size();
    std::string_view line = rest_of_line();
    take(1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line == last) return start.substr(0, length);
  }
  return start;
}

void Lexer::skip_comment() {
  take(std::min(rest_.find("*/"), rest_.size()) + 2);
  in_executable_comment_ = false;
}

void Lexer::skip_blanks() {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";  // Left by joining files.
  while (!rest_.empty()) {
    if (is_space(rest_.front())) {
      take(1);
    } else if (at_line_comment()) {
      take(rest_.find_first_of(dialect_.cr_ends_comments ? "\r\n" : "\n"));
    } else if (rest_.starts_with("/*") && comment_mark_length() == 0) {
      take(block_comment_length());
    } else if (rest_.starts_with(kByteOrderMark)) {
      take(kByteOrderMark.size());
    } else {
      break;
    }
  }
}

bool Lexer::at_line_comment() const {
  if (!dialect_.hash_comments) return rest_.starts_with("--");
  return rest_.front() == '#' || rest_ == "--" || (rest_.starts_with("--") && is_space(rest_[2]));
}

std::size_t Lexer::comment_mark_length() const {
  if (in_executable_comment_ && rest_.starts_with("*/")) return 2;
  if (!dialect_.executable_comments || !(rest_.starts_with("/*!") || rest_.starts_with("/*M!"))) {
    return 0;
  }
  const std::size_t start = rest_.find('!') + 1;
  std::string_view version = rest_.substr(start, 6);
  version = version.substr(0, version.find_first_not_of("0123456789"));
  if (version == "999999") return 0;  // No server has it: dumps hide a client command there.
  return start + (version.size() < 5 ? 0 : version.size());
}

std::size_t Lexer::delimiter_length(std::size_t at) const {
  if (!dialect_.compound_statements) return 0;
  const std::string_view text = rest_.substr(at);
  if (has_delimiter() && text.starts_with(delimiter_)) return delimiter_.size();
  return text.starts_with("\\g") || text.starts_with("\\G") ? 2 : 0;
}

std::size_t Lexer::word_length() const {
  std::size_t length = 1;
  while (length < rest_.size() && is_word_character(rest_[length]) &&
         (!has_delimiter() || delimiter_length(length) == 0)) {
    ++length;
  }
  return length;
}

std::size_t Lexer::block_comment_length() const {
  std::size_t at = 2;
  for (int depth = 1; depth > 0 && at < rest_.size();) {
    const std::string_view pair = rest_.substr(at, 2);
    const bool opens = dialect_.nested_comments && pair == "/*";
    if (opens || pair == "*/") {
      depth += opens ? 1 : -1;
      ++at;
    }
    ++at;
  }
  return at;
}

std::size_t Lexer::quoted_length(char closer, bool backslash_escapes,
                                 std::size_t opener_length) const {
  for (std::size_t at = opener_length; at < rest_.size(); ++at) {
    const bool doubled = rest_[at] == closer && at + 1 < rest_.size() && rest_[at + 1] == closer;
    if (doubled || (backslash_escapes && rest_[at] == '\\')) {
      ++at;
    } else if (rest_[at] == closer) {
      return at + 1;
    }
  }
  return rest_.size();
}

std::size_t Lexer::dollar_quoted_length() const {
  if (!dialect_.dollar_quotes || rest_.front() != '$') return 0;
  std::size_t end = 1;
  while (end < rest_.size() && rest_[end] != '$' && is_word_character(rest_[end])) ++end;
  if (end == rest_.size() || rest_[end] != '$' || is_digit(rest_[1])) return 0;
  const std::string_view tag = rest_.substr(0, end + 1);
  const std::size_t closing = rest_.find(tag, tag.size());
  return closing == std::string_view::npos ? rest_.size() : closing + tag.size();
}

std::string_view Lexer::take(std::size_t length) {
  const std::string_view taken = rest_.substr(0, length);
  rest_.remove_prefix(taken.size());
  line_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
  return taken;
}

std::vector<Token> tokenize(std::string_view text, const Dialect& dialect) {
  std::vector<Token> tokens;
  Lexer lexer(text, dialect);
  while (const auto token = lexer.next()) {
    if (token->kind != Token::Kind::kCommentMark) tokens.push_back(*token);
  }
  return tokens;
}

std::string_view text_between(const Token& first, const Token& last) {
  return {first.text.begin(), last.text.end()};
}

}  // namespace agents::sql
