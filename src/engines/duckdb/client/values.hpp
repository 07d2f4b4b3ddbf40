#pragma once

#include "agents/value.hpp"
#include "engines/duckdb/client/library.hpp"

namespace agents::engines::duckdb {

// Whether cells of this type are read as they are. The others are cast to text first.
[[nodiscard]] bool is_plain(c::TypeId type);

// The cells of one column of a chunk, which must outlive it.
class Cells {
 public:
  // `type` is the column's own. Unless it is plain, `vector` holds the column's text.
  Cells(c::TypeId type, c::Vector* vector);

  [[nodiscard]] Value at(std::size_t row) const;

 private:
  template <class T>
  const T& cell(std::size_t row) const {
    return static_cast<const T*>(data_)[row];
  }
  std::string text(std::size_t row) const;

  c::TypeId type_;
  const void* data_;
  const std::uint64_t* validity_;  // Null if no cell is NULL.
};

}  // namespace agents::engines::duckdb
