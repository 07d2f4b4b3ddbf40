#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"
#include "sql/lexer.hpp"

namespace agents::sql {

enum class TransactionControl { kNone, kBegin, kCommit, kRollback };

// What a statement needs of the one transaction around its script.
enum class Need {
  kNothing,
  kCommitBefore,  // What came before it, or before its BEGIN, is really committed.
  kNoTransaction  // The same, and none surrounds it: it commits by itself.
};

// A view into the script that it came from.
struct Statement {
  std::string_view text;  // Without the closing semicolon or delimiter.
  std::size_t line = 1;
  TransactionControl control = TransactionControl::kNone;  // Savepoints do not count.
  std::optional<std::string_view> input;                   // The lines of data that follow it.
  Need need = Need::kNothing;                              // Only its connection can tell.
};

// A script as an editor or a dump tool saved it, as UTF-8. If all of its lines end in CRLF or
// CR they become LF, inside strings too, as in the engines' own clients. Where the dialect has
// binary strings, their bytes stay as they are.
Result<std::string> decode_script(std::string_view bytes, const Dialect& dialect);

// Leaves out empty statements. Fails, naming it, at a command meant for the engine's client. It
// follows the script in changing Dialect::plain_strings_setting.
Result<std::vector<Statement>> split_statements(std::string_view script, const Dialect& at_start);

[[nodiscard]] TransactionControl transaction_control(std::string_view statement,
                                                     const Dialect& dialect);

// The first `count` tokens that tokenize() would give, padded with empty ones.
[[nodiscard]] std::vector<Token> first_tokens(std::string_view statement, std::size_t count,
                                              const Dialect& dialect);

}  // namespace agents::sql
