#pragma once

#include <span>
#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "rows/snapshot.hpp"

// Expressions that only the server can work out. They run in a read-only part of the open
// transaction, with the settings of a new session, and leave no trace.
namespace agents::engines::postgres {

// That many values of the expression, as the column's fields. None if the server refuses.
Result<std::vector<std::string>> evaluate_default(Link& link, const std::string& expression,
                                                  const rows::Column& column, std::size_t count);

// What a condition sees of a stored row.
struct RowView {
  struct Column {
    std::string name;
    std::string type;
    std::string collation;             // "COLLATE …"
    std::optional<std::size_t> place;  // Of its field. Without one it is NULL,
    std::string generation;            // or else this expression.
  };

  std::string alias;
  std::string charset;
  std::vector<Column> columns;
};

// For each of the rows, whether the user's condition holds.
Result<std::vector<bool>> evaluate_condition(Link& link, const std::string& condition,
                                             const RowView& view,
                                             std::span<const std::string_view> lines);

}  // namespace agents::engines::postgres
