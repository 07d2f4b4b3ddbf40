// Decoding and splitting scripts, in every dialect.

#include <algorithm>
#include <array>

#include "base/unicode.hpp"
#include "drivers/flavor.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/mysql/sql/dialect.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/secrets.hpp"
#include "sql/statements.hpp"
#include "target.hpp"

namespace agents::fuzz {
namespace {

// The pieces are not empty, and lie in the text one after the other.
class Cover {
 public:
  explicit Cover(std::string_view text) : rest_(text) {}

  void take(std::string_view piece) {
    require(!piece.empty() && piece.begin() >= rest_.begin() && piece.end() <= rest_.end());
    rest_ = {piece.end(), rest_.end()};
  }

 private:
  std::string_view rest_;
};

void split(std::string_view script, const sql::Dialect& dialect) {
  const auto statements = sql::split_statements(script, dialect);
  if (!statements) return;
  Cover cover(script);
  for (const sql::Statement& statement : *statements) {
    cover.take(statement.text);
    if (statement.input && !statement.input->empty()) cover.take(*statement.input);
    const std::string_view before(script.begin(), statement.text.begin());
    require(statement.line == 1 + static_cast<std::size_t>(std::ranges::count(before, '\n')));
    // Guards judge what is sent as one statement. With DELIMITER, its context is needed too.
    if (dialect.compound_statements) continue;
    const auto alone = sql::split_statements(statement.text, dialect);
    require(alone && alone->size() == 1 && alone->front().text == statement.text);
  }
}

void exercise_in(const sql::Dialect& dialect, std::string_view input) {
  Cover cover(input);
  for (const sql::Token& token : sql::tokenize(input, dialect)) cover.take(token.text);
  split(input, dialect);
  if (const auto script = sql::decode_script(input, dialect)) {
    require(dialect.binary_strings || is_utf8(*script));
    if (*script != input) split(*script, dialect);
  }
  std::ignore = sql::mask_secrets(input, dialect);
  require(sql::tokenize(dialect.quote(input), dialect).size() == 1);
}

}  // namespace

void exercise(std::string_view input) {
  static const std::array kDialects = {
      engines::sqlite::kDialect,
      engines::postgres::kDialect,
      engines::duckdb::kDialect,
      engines::mysql::kDialect,
      engines::mysql::dialect_under("ANSI_QUOTES,NO_BACKSLASH_ESCAPES"),
      drivers::flavor_of("Microsoft SQL Server").dialect,
      drivers::flavor_of("any other").dialect};
  for (const sql::Dialect& dialect : kDialects) exercise_in(dialect, input);
}

}  // namespace agents::fuzz
