#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/merge.hpp"
#include "rows/merge/column_layout.hpp"

namespace agents::engines::sqlite {

// A CREATE TABLE statement, cut up without losing a byte.
struct TableText {
  // What stands between two commas.
  struct Item {
    std::string lead;  // White space and comments, as is `trail`.
    std::string name;  // A column's, as it is written.
    std::string body;
    std::string trail;
  };

  std::string head;  // Through the opening parenthesis.
  std::vector<Item> columns;
  std::vector<Item> constraints;
  std::string tail;  // From the closing one.

  [[nodiscard]] static TableText parse(std::string_view definition);
  [[nodiscard]] std::string text() const;
};

// A column's body without its type.
[[nodiscard]] std::string constraints_in(const TableText::Item& column);

// The definition of a merged table, spelled as ALTER TABLE would have left it. The columns refer to
// the shapes. Conflicts over table constraints and options go into the merge.
[[nodiscard]] std::string compose_definition(const std::string& table,
                                             const Three<TableText>& texts,
                                             const rows::TableSource& shapes,
                                             const std::vector<rows::MergedColumn>& columns,
                                             Merge& merge);

}  // namespace agents::engines::sqlite
