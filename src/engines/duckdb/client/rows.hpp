#pragma once

#include <string>
#include <vector>

#include "agents/query.hpp"
#include "engines/duckdb/client/link.hpp"
#include "engines/duckdb/client/value_printer.hpp"
#include "engines/duckdb/client/values.hpp"

namespace agents::engines::duckdb {

// A statement's result, row by row, with every value exact.
class Rows {
 public:
  Rows(Chunks chunks, ValuePrinter& printer);

  [[nodiscard]] c::ReturnType kind();
  Result<ResultColumns> columns();
  // Replaces `row` with the next one; false after the last.
  Result<bool> next(Row& row);

 private:
  Result<bool> fetch();

  Chunks chunks_;
  ValuePrinter& printer_;
  std::vector<c::OwnedType> types_;
  c::OwnedChunk chunk_;
  c::OwnedChunk text_;
  std::vector<Cells> cells_;
  std::size_t size_ = 0;
  std::size_t at_ = 0;
};

// A cell of one of our own queries. NULL is empty, or 0.
[[nodiscard]] std::string text_in(const Value& value);
[[nodiscard]] std::int64_t integer_in(const Value& value);

}  // namespace agents::engines::duckdb
