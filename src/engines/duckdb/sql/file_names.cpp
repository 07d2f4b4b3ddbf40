#include "engines/duckdb/sql/file_names.hpp"

#include <utility>

#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::size_t kLongestPath = 4096;
constexpr std::string_view kBeforeTable = "FROM JOIN DESCRIBE SUMMARIZE PIVOT UNPIVOT";
constexpr std::string_view kAfterTables =
    "SELECT WHERE GROUP HAVING WINDOW QUALIFY ORDER LIMIT UNION EXCEPT INTERSECT RETURNING SET "
    "VALUES USING CONFLICT";

bool is_file_reader(const sql::Token& function) {
  const std::string name = to_lower(function.unquoted());
  return name.starts_with("read_") || name.starts_with("parquet_") || name == "sniff_csv" ||
         name == "glob";
}

// Follows a script token by token, and knows where a file is expected.
class Position {
 public:
  [[nodiscard]] bool takes_file() const { return takes_file_; }
  [[nodiscard]] bool is_stored() const { return stored_; }

  void pass(const sql::Token& token) {
    if (token.is(";")) {
      *this = {};
      return;
    }
    const bool took_file = std::exchange(takes_file_, false);
    if (token.kind == sql::Token::Kind::kSymbol) pass_symbol(token, took_file);
    if (token.kind == sql::Token::Kind::kWord) pass_word(token);
    previous_ = token;
  }

 private:
  // What stands between a pair of brackets.
  struct Level {
    bool lists_files = false;     // Or tables: one follows each comma.
    bool has_other_from = false;  // As in trim(x FROM y).
    bool is_reader = false;
  };

  void pass_symbol(const sql::Token& token, bool took_file) {
    if (token.is("(")) {
      takes_file_ = is_file_reader(previous_);
      levels_.push_back({.has_other_from = previous_.is_one_of("TRIM SUBSTRING EXTRACT OVERLAY"),
                         .is_reader = takes_file_});
    } else if (token.is_one_of("[ {")) {
      takes_file_ = took_file && levels_.back().is_reader;
      levels_.push_back({.lists_files = takes_file_});
    } else if (token.is_one_of(") ] }") && levels_.size() > 1) {
      levels_.pop_back();
    } else if (token.is(",")) {
      takes_file_ = levels_.back().lists_files;
    }
  }

  void pass_word(const sql::Token& token) {
    if (token.is_one_of("VIEW MACRO FUNCTION") && previous_.is_one_of("CREATE REPLACE RECURSIVE")) {
      stored_ = true;
    }
    Level& level = levels_.back();
    takes_file_ =
        token.is_one_of(kBeforeTable) && !level.has_other_from && !previous_.is("DISTINCT");
    if (takes_file_ && token.is("FROM")) level.lists_files = true;
    if (token.is_one_of(kAfterTables)) level.lists_files = false;
  }

  std::vector<Level> levels_ = {Level()};
  sql::Token previous_;
  bool takes_file_ = false;
  bool stored_ = false;
};

}  // namespace

std::vector<Mention> mentions_in(std::string_view script,
                                 bool (*looks_like_file)(std::string_view)) {
  std::vector<Mention> mentions;
  Position position;
  sql::Lexer lexer(script, kDialect);
  while (const auto token = lexer.next()) {
    const bool is_plain = token->text.starts_with('\'');
    const bool is_read = is_plain && position.takes_file();
    if ((is_plain || token->kind == sql::Token::Kind::kQuotedName) &&
        token->text.size() < kLongestPath && (is_read || looks_like_file(token->unquoted()))) {
      mentions.push_back({token->text, token->spelled(), is_read, position.is_stored()});
    }
    position.pass(*token);
  }
  return mentions;
}

bool may_log_to_file(std::string_view script) {
  sql::Lexer lexer(script, kDialect);
  std::string previous;
  while (const auto token = lexer.next()) {
    // U&"…" can spell any name.
    if ((previous == "query" && token->is("(")) || (previous == "u" && token->is("&"))) return true;
    previous = token->kind == sql::Token::Kind::kString ? "" : to_lower(token->unquoted());
    if (previous == "enable_logging" || previous == "enable_profiling" ||
        previous == "json_execute_serialized_sql") {
      return true;
    }
  }
  return false;
}

}  // namespace agents::engines::duckdb
