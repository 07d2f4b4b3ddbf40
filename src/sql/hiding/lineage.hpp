#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/lexer.hpp"
#include "sql/records.hpp"

namespace agents::sql {

// What an engine's catalog says of the ways that a column's values can take.
struct Lineage {
  // Each of these has the fields that its comment gives. An engine without schemas leaves them
  // empty.
  // Schema, name, "table", "view" or "virtual", whether its bare name finds it, and the query of a
  // view or the definition of a virtual table.
  Records relations;
  // Schema, table, name, and the expression of a generated one. In the order of `*`.
  Records columns;
  // Schema, table and column, and the same of a column whose values it holds.
  Records copies;
  // Name, body, and whether it is expanded where it is called. An empty body is unreadable.
  Records routines;
  // Schema, table, name and body.
  Records triggers;

  bool strings_may_be_names = false;  // As in FROM 'users'.
  // The engine's own table or function among the tokens that gives values away; empty if none does.
  std::string (*find_revealing)(std::span<const Token> tokens) = nullptr;
};

// The ability of a Connection to tell it, as the session sees it now.
class LineageSource {
 public:
  virtual ~LineageSource() = default;

  virtual Result<Lineage> lineage() = 0;
};

// The first name that matches one of the globs, which have spaces between. One that ends in "("
// matches only a call.
[[nodiscard]] std::string first_matching(std::span<const Token> tokens, std::string_view globs,
                                         bool in_strings = false);

}  // namespace agents::sql
