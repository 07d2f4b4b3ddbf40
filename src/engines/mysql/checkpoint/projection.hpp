#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// Turns a table's stored rows into rows of other columns. Those that it lacks are NULL.
class Projection {
 public:
  Projection(const rows::Table& from, const std::vector<rows::Column>& to);

  [[nodiscard]] std::string operator()(std::string_view line) const;

 private:
  std::vector<std::size_t> places_;
};

// The table with those columns, stored anew. It keeps its key if it keeps all of the key's columns.
// Pieces that then equal one of `previous` share its chunks.
Result<rows::Table> projected(const rows::Table& table, std::vector<rows::Column> columns,
                              std::span<const rows::Piece> previous, const Job& job);

// The places of those columns; none unless it has them all.
[[nodiscard]] std::vector<std::size_t> places_in(const rows::Table& table,
                                                 const std::vector<std::string>& names);

}  // namespace agents::engines::mysql
